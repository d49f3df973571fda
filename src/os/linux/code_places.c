/* The part of os/stack.h that finds which file an address is in. */
#include "os/stack.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    LONGEST_BUILD_ID = 32,
};

struct region {
    uintptr_t start;
    uintptr_t end;
    bool readable;
    uint64_t file_offset;
    uint64_t inode;
    const char *path;
};

/* Lives in a mapping of its own, since the thread may have very little stack. */
struct search {
    const uintptr_t *addresses;
    size_t count;
    void (*found)(void *context, size_t index, const struct os_code_place *place);
    void *context;
    struct region file_start; /* the latest region that maps the start of a file */
    char text[4 * PAGE];
};

/* "start-end perms offset device inode   path" */
static bool parse_region(char *line, struct region *region)
{
    char *at = line;
    region->start = strtoull(at, &at, 16);
    if (*at != '-')
        return false;
    region->end = strtoull(at + 1, &at, 16);
    if (strlen(at) < sizeof " r-xp ")
        return false;
    region->readable = at[1] == 'r';
    region->file_offset = strtoull(at + sizeof " r-xp" - 1, &at, 16);
    at = *at ? strchr(at + 1, ' ') : NULL;
    if (!at)
        return false;
    region->inode = strtoull(at, &at, 10);
    region->path = at + strspn(at, " ");
    return region->path[0] == '/';
}

static size_t padded(uint32_t size)
{
    return ((size_t)size + 3) & ~(size_t)3;
}

static void find_build_id(const unsigned char *notes, size_t size, char *hex)
{
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, notes + at, sizeof note);
        const unsigned char *name = notes + at + sizeof note;
        at += sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
        if (at > size || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof "GNU" ||
            note.n_descsz > LONGEST_BUILD_ID || memcmp(name, "GNU", sizeof "GNU") != 0)
            continue;
        for (size_t i = 0; i < note.n_descsz; i++) {
            *hex++ = "0123456789abcdef"[name[sizeof "GNU" + i] >> 4];
            *hex++ = "0123456789abcdef"[name[sizeof "GNU" + i] & 0xf];
        }
        *hex = '\0';
        return;
    }
}

/* Through the kernel, since nothing has shown that the address can be read. */
static size_t copy_memory(uintptr_t address, unsigned char *copy, size_t size)
{
    int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0)
        return 0;
    ssize_t count = pread(memory, copy, size, (off_t)address);
    close(memory);
    return count > 0 ? (size_t)count : 0;
}

/* From memory, since the file may have been replaced. The module is on the stack, so it stays. */
static void read_build_id(const struct region *file_start, char *hex)
{
    const unsigned char *image = (const unsigned char *)file_start->start;
    const size_t size = file_start->end - file_start->start;
    const Elf64_Ehdr *header = (const void *)image;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff > size ||
        header->e_phnum * sizeof(Elf64_Phdr) > size - header->e_phoff)
        return;
    const Elf64_Phdr *segments = (const void *)(image + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum && !hex[0]; i++) {
        const Elf64_Phdr *notes = &segments[i];
        if (notes->p_type != PT_NOTE)
            continue;
        if (notes->p_offset <= size && notes->p_filesz <= size - notes->p_offset) {
            find_build_id(image + notes->p_offset, notes->p_filesz, hex);
            continue;
        }
        /* patchelf, which most Python wheels have been through, moves notes to the file's end. */
        unsigned char copy[256];
        uintptr_t address = notes->p_vaddr + (header->e_type == ET_DYN ? file_start->start : 0);
        size_t wanted = notes->p_filesz < sizeof copy ? notes->p_filesz : sizeof copy;
        find_build_id(copy, copy_memory(address, copy, wanted), hex);
    }
}

static void visit_region(struct search *search, const struct region *region)
{
    if (region->file_offset == 0 && region->readable)
        search->file_start = *region;
    for (size_t i = 0; i < search->count; i++) {
        if (search->addresses[i] < region->start || search->addresses[i] >= region->end)
            continue;
        char build_id[2 * LONGEST_BUILD_ID + 1] = "";
        if (search->file_start.end && search->file_start.inode == region->inode)
            read_build_id(&search->file_start, build_id);
        struct os_code_place place = {region->path, build_id,
                                      search->addresses[i] - region->start + region->file_offset};
        search->found(search->context, i, &place);
    }
}

static void read_regions(struct search *search, int maps)
{
    size_t held = 0;
    for (;;) {
        ssize_t count = read(maps, search->text + held, sizeof search->text - held);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            return;
        char *line = search->text;
        char *end = line + held + count;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            struct region region;
            if (parse_region(line, &region))
                visit_region(search, &region);
        }
        held = (size_t)(end - line);
        memmove(search->text, line, held);
    }
}

/* dladdr() and dl_iterate_phdr() take locks that another thread, or a fork, may have left held. */
void os_locate_code(const uintptr_t *addresses, size_t count,
                    void (*found)(void *context, size_t index, const struct os_code_place *place),
                    void *context)
{
    struct search *search =
        mmap(NULL, sizeof *search, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (search == MAP_FAILED)
        return;
    search->addresses = addresses;
    search->count = count;
    search->found = found;
    search->context = context;
    int maps = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (maps >= 0) {
        read_regions(search, maps);
        close(maps);
    }
    munmap(search, sizeof *search);
}
