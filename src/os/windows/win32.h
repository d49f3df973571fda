/* The boundary with Win32: UTF-8 and errno values inside, UTF-16 and last errors outside. */
#pragma once

#include "os/file.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* These return false for text that is invalid or too long. */
bool win32_widen(const char *text, wchar_t wide[OS_PATH_SIZE]);
bool win32_narrow(const wchar_t *wide, char *text, size_t size);

/* As win32_narrow(), with '/' as the separator. */
bool win32_narrow_path(const wchar_t *wide, char path[OS_PATH_SIZE]);

/* The errno value nearest to GetLastError(). */
int win32_errno(void);

/* Opens a file that others may still read, write, rename and delete. Returns an errno value. */
int win32_open(const char *path, DWORD access, DWORD disposition, HANDLE *file);
