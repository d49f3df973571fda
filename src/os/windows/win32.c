#include "os/windows/win32.h"

#include <errno.h>
#include <string.h>

bool win32_widen(const char *text, wchar_t wide[OS_PATH_SIZE])
{
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, wide, OS_PATH_SIZE) > 0;
}

bool win32_narrow(const wchar_t *wide, char *text, size_t size)
{
    if (WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, (int)size, NULL, NULL) > 0)
        return true;
    text[0] = '\0';
    return false;
}

bool win32_narrow_path(const wchar_t *wide, char path[OS_PATH_SIZE])
{
    if (!win32_narrow(wide, path, OS_PATH_SIZE))
        return false;
    for (char *at = strchr(path, '\\'); at; at = strchr(at, '\\'))
        *at = '/';
    return true;
}

int win32_errno(void)
{
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
        return EACCES;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_DIR_NOT_EMPTY:
        return ENOTEMPTY;
    case ERROR_NOT_ENOUGH_MEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
    case ERROR_NO_UNICODE_TRANSLATION:
        return EINVAL;
    default:
        return EIO;
    }
}

int win32_open(const char *path, DWORD access, DWORD disposition, HANDLE *file)
{
    wchar_t wide[OS_PATH_SIZE];
    *file = INVALID_HANDLE_VALUE;
    if (win32_widen(path, wide))
        *file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                            NULL, disposition, FILE_ATTRIBUTE_NORMAL, NULL);
    return *file == INVALID_HANDLE_VALUE ? win32_errno() : 0;
}
