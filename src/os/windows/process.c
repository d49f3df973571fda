#include "os/process.h"

#include "os/windows/win32.h"

#include <io.h>

uint32_t os_process_id(void)
{
    return GetCurrentProcessId();
}

uint32_t os_thread_id(void)
{
    return GetCurrentThreadId();
}

/* The start is an absolute time here, so it needs no boot to go with it. */
void os_process_identity(struct os_identity *identity)
{
    *identity = (struct os_identity){0};
    FILETIME created;
    FILETIME unused[3];
    if (GetProcessTimes(GetCurrentProcess(), &created, &unused[0], &unused[1], &unused[2]))
        identity->start = (uint64_t)created.dwHighDateTime << 32 | created.dwLowDateTime;

    wchar_t host[MAX_COMPUTERNAME_LENGTH + 1];
    DWORD length = COUNT_OF(host);
    if (GetComputerNameW(host, &length))
        win32_narrow(host, identity->host, sizeof identity->host);
}

bool os_executable_path(char path[OS_PATH_SIZE])
{
    wchar_t wide[OS_PATH_SIZE];
    DWORD length = GetModuleFileNameW(NULL, wide, OS_PATH_SIZE);
    path[0] = '\0';
    return length > 0 && length < OS_PATH_SIZE && win32_narrow_path(wide, path);
}

static bool wide_environment(const char *name, wchar_t value[OS_PATH_SIZE])
{
    wchar_t wide_name[OS_PATH_SIZE];
    if (!win32_widen(name, wide_name))
        return false;
    /* An empty value and an unset variable differ only in the last error. */
    value[0] = L'\0';
    SetLastError(ERROR_SUCCESS);
    DWORD length = GetEnvironmentVariableW(wide_name, value, OS_PATH_SIZE);
    return length ? length < OS_PATH_SIZE : GetLastError() == ERROR_SUCCESS;
}

bool os_state_folder(char path[OS_PATH_SIZE])
{
    wchar_t wide[OS_PATH_SIZE];
    return wide_environment("LOCALAPPDATA", wide) && wide[0] && win32_narrow_path(wide, path);
}

bool os_environment(const char *name, char value[OS_PATH_SIZE])
{
    wchar_t wide[OS_PATH_SIZE];
    return wide_environment(name, wide) && win32_narrow(wide, value, OS_PATH_SIZE);
}

bool os_shows_colour(FILE *stream)
{
    DWORD mode;
    return GetConsoleMode((HANDLE)_get_osfhandle(_fileno(stream)), &mode) &&
           (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) &&
           !GetEnvironmentVariableW(L"NO_COLOR", NULL, 0);
}
