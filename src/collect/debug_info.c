#include "collect/debug_info.h"

#include "os/file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct debug_info {
    struct arena *arena;
    Dwfl *session;
    Dwfl_Module *module;
};

static const char *build_id_of(struct arena *arena, Dwfl_Module *module)
{
    const unsigned char *bytes;
    GElf_Addr where;
    int length = dwfl_module_build_id(module, &bytes, &where);
    const char *hex = "";
    for (int i = 0; i < length; i++)
        hex = text_format(arena, "%s%02x", hex, bytes[i]);
    return hex;
}

struct debug_info *debug_info_open(struct arena *arena, const char *path, const char *build_id,
                                   struct status *status)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
        .section_address = dwfl_offline_section_address,
    };
    enum os_file_kind kind;
    int error = os_file_kind(path, &kind);
    if (error || kind != OS_FILE_REGULAR) {
        status_fail(status, "%s", error ? strerror(error) : "not a regular file");
        return NULL;
    }

    /* libdw would otherwise ask the servers named there for what it cannot find. */
    unsetenv("DEBUGINFOD_URLS");
    struct debug_info *info = ARENA_NEW(arena, struct debug_info);
    info->arena = arena;
    info->session = dwfl_begin(&callbacks);
    info->module = dwfl_report_elf(info->session, path, path, -1, 0, true);
    GElf_Addr bias;
    if (!info->module || dwfl_report_end(info->session, NULL, NULL) != 0 ||
        !dwfl_module_getelf(info->module, &bias))
        status_fail(status, "%s", dwfl_errmsg(-1));
    else if (strcmp(build_id_of(arena, info->module), build_id) != 0)
        status_fail(status, build_id[0] ? "the file has changed since it was recorded"
                                        : "its build id was not recorded");
    else
        return info;
    debug_info_close(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    dwfl_end(info->session);
}

static bool address_of(Dwfl_Module *module, uint64_t file_offset, Dwarf_Addr *address)
{
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(module, &bias);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
            *address = file_offset - segment.p_offset + segment.p_vaddr + bias;
            return true;
        }
    }
    return false;
}

/* Clang writes no index of addresses, so each unit may have to be asked in turn. */
static Dwarf_Die *find_unit(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

static const char *keep(const struct debug_info *info, const char *text)
{
    return text ? text_copy(info->arena, text) : NULL;
}

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(function);
}

static struct source_place call_site(const struct debug_info *info, Dwarf_Die *unit,
                                     Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_place){0};
    return (struct source_place){.file = keep(info, dwarf_filesrc(files, file, NULL, NULL)),
                                 .line = (int)line};
}

/* Adds the inlined functions, and returns the place in the real function that holds them. */
static struct source_place unwind_inlines(const struct debug_info *info, Dwarf_Die *unit,
                                          Dwarf_Addr address, source_places *places)
{
    struct source_place place = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &place.line) == 0)
        place.file = keep(info, dwarf_linesrc(line, NULL, NULL));

    /* The first list leaves an inlined function by its definition; the second, by its caller. */
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        place.function = keep(info, function_name(&scopes[i]));
        ARRAY_PUSH(info->arena, places, place);
        place = call_site(info, unit, &scopes[i]);
    }
    free(innermost);
    free(scopes);
    return place;
}

/* A stripped file has only its exports, and the nearest of those is usually another function. */
static const char *enclosing_symbol(const struct debug_info *info, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name =
        dwfl_module_addrinfo(info->module, address, &offset, &symbol, NULL, NULL, NULL);
    if (!name || offset >= symbol.st_size)
        return NULL;
    /* Drops a symbol's version, and the compiler's suffixes such as ".cold" and ".isra.0". */
    char *copy = text_copy(info->arena, name);
    copy[strcspn(copy, ".@")] = '\0';
    return copy[0] ? copy : NULL;
}

source_places debug_info_locate(struct debug_info *info, uint64_t file_offset)
{
    source_places places = {0};
    Dwarf_Addr address;
    /* One byte back is inside the call; the return address may belong to the next line. */
    if (!address_of(info->module, file_offset - 1, &address))
        return places;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(info->module, address, &bias);
    struct source_place place = {0};
    if (unit)
        place = unwind_inlines(info, unit, address - bias, &places);
    place.function = enclosing_symbol(info, address);
    ARRAY_PUSH(info->arena, &places, place);
    return places;
}
