#include "os/mapping.h"

#include "os/linux/size_limit.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

/* On btrfs, rewriting a reserved block needs a new one, unless the file is marked while empty. */
static void overwrite_in_place(int file)
{
    struct statfs about;
    int flags = FS_NOCOW_FL;
    if (fstatfs(file, &about) == 0 && about.f_type == BTRFS_SUPER_MAGIC)
        ioctl(file, FS_IOC_SETFLAGS, &flags);
}

static int reserve_and_map(int file, size_t size, struct os_mapping *mapping)
{
    enum {
        ATTEMPTS = 16
    };
    overwrite_in_place(file);
    int error = EINTR;
    for (int attempt = 0; error == EINTR && attempt < ATTEMPTS; attempt++)
        error = posix_fallocate(file, 0, (off_t)size);
    if (error)
        return error;

    /* The lock belongs to the open file, which the mapping keeps alive until exit or exec. */
    flock(file, LOCK_EX | LOCK_NB);
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return errno;
    /* Otherwise the first touch reads ahead through megabytes that may never be used. */
    madvise(bytes, size, MADV_RANDOM);
    *mapping = (struct os_mapping){.bytes = bytes, .size = size};
    return 0;
}

int os_mapping_create(const char *path, size_t size, struct os_mapping *mapping)
{
    if (exceeds_file_size_limit(size))
        return EFBIG;
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    /* With a standard stream closed, what another thread prints would land in this file. */
    if (file <= STDERR_FILENO) {
        int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(file);
        file = moved;
    }
    int error = file < 0 ? EMFILE : reserve_and_map(file, size, mapping);
    if (file >= 0)
        close(file);
    if (error)
        unlink(path);
    return error;
}

void os_mapping_close(struct os_mapping *mapping)
{
    munmap(mapping->bytes, mapping->size);
    *mapping = (struct os_mapping){0};
}

bool os_mapping_is_held(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return false;
    bool held = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return held;
}
