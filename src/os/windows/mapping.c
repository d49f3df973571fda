#include "os/mapping.h"

#include "os/windows/win32.h"

/* Locks are mandatory here, so the writer locks a byte far past the end, which nobody reads. */
static bool lock_presence_byte(HANDLE file, DWORD kind)
{
    OVERLAPPED place = {.OffsetHigh = 1 << 30};
    return LockFileEx(file, kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place);
}

int os_mapping_create(const char *path, size_t size, struct os_mapping *mapping)
{
    HANDLE file;
    int error = win32_open(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, &file);
    if (error)
        return error;

    /* Creating the section extends the file, and fails if the disk has no room for it. */
    HANDLE section =
        CreateFileMappingW(file, NULL, PAGE_READWRITE, (DWORD)(size >> 32), (DWORD)size, NULL);
    void *bytes = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, size) : NULL;
    error = bytes ? 0 : win32_errno();
    if (section)
        CloseHandle(section);
    if (error) {
        CloseHandle(file);
        os_remove(path);
        return error;
    }
    lock_presence_byte(file, LOCKFILE_EXCLUSIVE_LOCK);
    *mapping = (struct os_mapping){.bytes = bytes, .size = size, .handle = file};
    return 0;
}

void os_mapping_close(struct os_mapping *mapping)
{
    UnmapViewOfFile(mapping->bytes);
    CloseHandle(mapping->handle);
    *mapping = (struct os_mapping){0};
}

bool os_mapping_is_held(const char *path)
{
    HANDLE file;
    if (win32_open(path, GENERIC_READ, OPEN_EXISTING, &file) != 0)
        return false;
    bool held = !lock_presence_byte(file, 0) && GetLastError() == ERROR_LOCK_VIOLATION;
    CloseHandle(file);
    return held;
}
