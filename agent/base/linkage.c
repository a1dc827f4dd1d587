/* Until the imports are bound, this must call nothing that another library could wrap. */
#include "agent/base/linkage.h"

#include "agent/base/dynamic_section.h"
#include "common/arch/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

static const struct link_map *map_of(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static const Elf64_Sym *symbol_in(const struct link_map *map, const char *name) {
    struct dynamic_symbols table;
    return map && dynamic_symbols_init(&table, map->l_ld, map->l_addr)
               ? dynamic_symbols_find(&table, name)
               : NULL;
}

static const struct link_map *find_libc(void) {
    const struct link_map *map = map_of(&__ehdr_start);
    while (map && map->l_prev)
        map = map->l_prev;
    while (map && !symbol_in(map, "__libc_early_init"))
        map = map->l_next;
    return map;
}

static void *address_in(const struct link_map *map, const char *name) {
    const Elf64_Sym *symbol = symbol_in(map, name);
    void *address = symbol ? (void *)(map->l_addr + symbol->st_value) : NULL;
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    __typeof__(&getauxval) read_vector = address_in(find_libc(), "getauxval");
    return ((void *(*)(unsigned long))address)(read_vector(AT_HWCAP));
}

void *linkage_find_in_libc(const char *name) {
    return address_in(find_libc(), name);
}

void *linkage_find_next(const char *name) {
    void *address = NULL;
    for (const struct link_map *map = map_of(&__ehdr_start); map && !address; map = map->l_next)
        address = address_in(map->l_next, name);
    return address;
}

/* The loader has made the table of imports read-only, in whole pages. */
static bool protect_imports(const struct link_map *agent, int protection) {
    __typeof__(&mprotect) protect = linkage_find_in_libc("mprotect");
    __typeof__(&getauxval) read_vector = linkage_find_in_libc("getauxval");
    const Elf64_Phdr *segment = (const void *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);
    uint64_t page = read_vector(AT_PAGESZ);
    for (const Elf64_Phdr *end = segment + __ehdr_start.e_phnum; segment < end; segment++) {
        uint64_t start = agent->l_addr + segment->p_vaddr, first = start / page * page;
        if (segment->p_type == PT_GNU_RELRO)
            return protect((void *)first, (start + segment->p_memsz) / page * page - first,
                           protection) == 0;
    }
    return true;
}

static void bind_table(const struct link_map *agent, const struct link_map *libc, int64_t tag,
                       int64_t size_tag) {
    struct dynamic_symbols table;
    const Elf64_Rela *entry = dynamic_pointer(agent->l_ld, tag, agent->l_addr);
    if (!entry || !dynamic_symbols_init(&table, agent->l_ld, agent->l_addr))
        return;
    for (const Elf64_Rela *end = entry + dynamic_value(agent->l_ld, size_tag) / sizeof *entry;
         entry < end; entry++) {
        const Elf64_Sym *import = &table.symbols[ELF64_R_SYM(entry->r_info)];
        uint64_t type = ELF64_R_TYPE(entry->r_info);
        void **slot = (void **)(agent->l_addr + entry->r_offset);
        if ((type != ARCH_RELOCATION_GLOBAL && type != ARCH_RELOCATION_CALL) ||
            import->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(import->st_info) != STT_FUNC ||
            map_of(*slot) == libc)
            continue;
        *slot = address_in(libc, table.names + import->st_name) ?: *slot;
    }
}

void linkage_bind_to_libc(void) {
    const struct link_map *agent = map_of(&__ehdr_start), *libc = find_libc();
    if (!libc || !protect_imports(agent, PROT_READ | PROT_WRITE))
        return;
    bind_table(agent, libc, DT_RELA, DT_RELASZ);
    bind_table(agent, libc, DT_JMPREL, DT_PLTRELSZ);
    protect_imports(agent, PROT_READ);
}
