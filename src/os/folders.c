/* The part of os/file.h that is the same on every platform. */
#include "os/file.h"

#include <errno.h>
#include <string.h>

static int ensure_folder(const char *path)
{
    int error = os_make_folder(path);
    enum os_file_kind kind;
    if (error && os_file_kind(path, &kind) == 0)
        return kind == OS_FILE_FOLDER ? 0 : ENOTDIR;
    return error;
}

int os_make_folders(const char *path)
{
    int error = ensure_folder(path);
    if (error != ENOENT || !path[0])
        return error;

    char parent[OS_PATH_SIZE];
    size_t size = strlen(path) + 1;
    if (size > sizeof parent)
        return ENAMETOOLONG;
    memcpy(parent, path, size);
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        error = ensure_folder(parent);
        if (error)
            return error;
        *slash = '/';
    }
    return ensure_folder(path);
}
