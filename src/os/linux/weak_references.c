/* The part of os/loader.h that reads and rewrites relocations. */
#include "os/loader.h"

#include <link.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>

struct search {
    uintptr_t start;
    uintptr_t end;
    bool (*is_defined_elsewhere)(const char *name);
};

struct relocations {
    const Elf64_Rela *entries;
    size_t count;
    size_t relative_count; /* these come first, and name no symbol */
    const Elf64_Sym *symbols;
    const char *names;
};

/* glibc has already turned the table's offsets into addresses, where the table is writable. */
static struct relocations read_dynamic_table(const Elf64_Dyn *table)
{
    struct relocations found = {0};
    for (; table->d_tag != DT_NULL; table++) {
        if (table->d_tag == DT_RELA)
            found.entries = (const Elf64_Rela *)table->d_un.d_ptr;
        else if (table->d_tag == DT_RELASZ)
            found.count = table->d_un.d_val / sizeof(Elf64_Rela);
        else if (table->d_tag == DT_RELACOUNT)
            found.relative_count = table->d_un.d_val;
        else if (table->d_tag == DT_SYMTAB)
            found.symbols = (const Elf64_Sym *)table->d_un.d_ptr;
        else if (table->d_tag == DT_STRTAB)
            found.names = (const char *)table->d_un.d_ptr;
    }
    return found;
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *module, uint32_t type)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == type)
            return &module->dlpi_phdr[i];
    return NULL;
}

static void clear_slot(const struct dl_phdr_info *module, uintptr_t *slot)
{
    const uintptr_t page_size = getauxval(AT_PAGESZ);
    const uintptr_t page = (uintptr_t)slot & -page_size;
    const Elf64_Phdr *relro = find_segment(module, PT_GNU_RELRO);
    uintptr_t start = relro ? module->dlpi_addr + relro->p_vaddr : 0;
    bool sealed =
        relro && page >= (start & -page_size) && page < ((start + relro->p_memsz) & -page_size);
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    *slot = 0;
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static int visit_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct search *search = context;
    const Elf64_Phdr *dynamic = find_segment(module, PT_DYNAMIC);
    if (!dynamic || !(dynamic->p_flags & PF_W))
        return 0;
    struct relocations table =
        read_dynamic_table((const Elf64_Dyn *)(module->dlpi_addr + dynamic->p_vaddr));
    if (!table.entries || !table.symbols || !table.names)
        return 0;

    for (size_t i = table.relative_count; i < table.count; i++) {
        const Elf64_Rela *relocation = &table.entries[i];
        if (ELF64_R_TYPE(relocation->r_info) != R_X86_64_GLOB_DAT)
            continue;
        uintptr_t *slot = (uintptr_t *)(module->dlpi_addr + relocation->r_offset);
        const Elf64_Sym *symbol = &table.symbols[ELF64_R_SYM(relocation->r_info)];
        if (*slot >= search->start && *slot < search->end &&
            ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
            !search->is_defined_elsewhere(table.names + symbol->st_name))
            clear_slot(module, slot);
    }
    return 0;
}

void os_unbind_weak_references(uintptr_t start, uintptr_t end,
                               bool (*is_defined_elsewhere)(const char *name))
{
    struct search search = {start, end, is_defined_elsewhere};
    dl_iterate_phdr(visit_module, &search);
}
