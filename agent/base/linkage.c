/* Until the imports are bound, this must call nothing that another library could wrap. */
#include "agent/base/linkage.h"

#include "agent/base/dynamic_section.h"
#include "common/arch/arch.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static const struct link_map *map_of(const void *address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static const struct link_map *first_map(void) {
    const struct link_map *map = map_of(first_map);
    while (map && map->l_prev)
        map = map->l_prev;
    return map;
}

static Elf64_Sym *symbol_in(const struct link_map *map, const char *name) {
    struct dynamic_symbols table;
    return map && dynamic_symbols_init(&table, map->l_ld, map->l_addr)
               ? dynamic_symbols_find(&table, name)
               : NULL;
}

static const struct link_map *find_libc(void) {
    static const struct link_map *libc;
    for (const struct link_map *map = libc ? NULL : first_map(); map && !libc; map = map->l_next)
        libc = symbol_in(map, "__libc_early_init") ? map : NULL;
    return libc;
}

static uint64_t read_vector(uint64_t type) {
    return ((__typeof__(&getauxval))linkage_find_in_libc("getauxval"))(type);
}

static void *address_in(const struct link_map *map, const char *name) {
    const Elf64_Sym *symbol = symbol_in(map, name);
    void *address = symbol ? (void *)(map->l_addr + symbol->st_value) : NULL;
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    return ((void *(*)(uint64_t))address)(read_vector(AT_HWCAP));
}

void *linkage_find_in_libc(const char *name) {
    return address_in(find_libc(), name);
}

void *linkage_find_next(const char *name) {
    void *address = NULL;
    for (const struct link_map *map = map_of(first_map); map && !address; map = map->l_next)
        address = address_in(map->l_next, name);
    return address;
}

bool linkage_is_in_libc(const void *address) {
    return map_of(address) == find_libc();
}

struct page {
    uint64_t start, size;
    int protection;
};

/* The loader makes the whole pages of a RELRO segment read-only. That segment is listed last. */
static int find_protection(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct page *page = context;
    for (const Elf64_Phdr *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uint64_t start = module->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (page->start + page->size <= start || page->start >= end)
            continue;
        if (segment->p_type == PT_LOAD)
            page->protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                               (segment->p_flags & PF_X ? PROT_EXEC : 0);
        else if (segment->p_type == PT_GNU_RELRO && page->start + page->size <= end)
            page->protection = PROT_READ;
    }
    return page->protection;
}

static void overwrite(void *word, uint64_t value) {
    __typeof__(&mprotect) protect = linkage_find_in_libc("mprotect");
    __typeof__(&dl_iterate_phdr) iterate = linkage_find_in_libc("dl_iterate_phdr");
    uint64_t size = read_vector(AT_PAGESZ);
    struct page page = {rounddown((uint64_t)word, size), size, 0};
    if (!iterate(find_protection, &page) ||
        protect((void *)page.start, size, page.protection | PROT_WRITE) != 0)
        return;
    __builtin_memcpy(word, &value, sizeof value);
    protect((void *)page.start, size, page.protection);
}

/* Returns the address that an import is to have. */
typedef void *rebinder(const Elf64_Sym *import, const char *name, void *address, void *context);

static void rebind_table(const struct link_map *map, int64_t tag, int64_t size_tag,
                         uint64_t skipped, rebinder *rebind, void *context) {
    struct dynamic_symbols table;
    const Elf64_Rela *entries = dynamic_pointer(map->l_ld, tag, map->l_addr);
    if (!entries || !dynamic_symbols_init(&table, map->l_ld, map->l_addr))
        return;
    const Elf64_Rela *end = entries + dynamic_value(map->l_ld, size_tag) / sizeof *entries;
    for (const Elf64_Rela *entry = entries + skipped; entry < end; entry++) {
        uint64_t type = ELF64_R_TYPE(entry->r_info);
        void **slot = (void **)(map->l_addr + entry->r_offset);
        if ((type != ARCH_RELOCATION_GLOBAL && type != ARCH_RELOCATION_CALL &&
             type != ARCH_RELOCATION_ABSOLUTE) ||
            entry->r_offset % WORD_SIZE)
            continue;
        const Elf64_Sym *import = &table.symbols[ELF64_R_SYM(entry->r_info)];
        void *address = rebind(import, table.names + import->st_name, *slot, context);
        if (address != *slot)
            overwrite(slot, (uint64_t)address);
    }
}

static void rebind_imports(const struct link_map *map, rebinder *rebind, void *context) {
    rebind_table(map, DT_RELA, DT_RELASZ, dynamic_value(map->l_ld, DT_RELACOUNT), rebind, context);
    rebind_table(map, DT_JMPREL, DT_PLTRELSZ, 0, rebind, context);
}

static void *bind_to_libc(const Elf64_Sym *import, const char *name, void *address, void *unused) {
    (void)unused;
    return import->st_shndx == SHN_UNDEF && ELF64_ST_TYPE(import->st_info) == STT_FUNC &&
                   !linkage_is_in_libc(address)
               ? linkage_find_in_libc(name) ?: address
               : address;
}

void linkage_bind_to_libc(void) {
    if (find_libc())
        rebind_imports(map_of(first_map), bind_to_libc, NULL);
}

struct redirections {
    const struct redirection *first, *end;
};

static void *bind_to_hook(const Elf64_Sym *import, const char *name, void *address, void *context) {
    (void)import, (void)name;
    const struct redirections *all = context;
    for (const struct redirection *one = all->first; address && one < all->end; one++) {
        if (*one->original == address)
            return one->hook;
    }
    return address;
}

void linkage_redirect(const void *in_library, const struct redirection *all, size_t count) {
    const struct link_map *library = map_of(in_library);
    for (const struct redirection *one = all; one < all + count; one++) {
        Elf64_Sym *symbol = symbol_in(library, one->name);
        if (!symbol)
            continue;
        *one->original = address_in(library, one->name);
        /* For the imports that the loader has yet to bind. */
        union {
            Elf64_Sym symbol;
            uint64_t first_word;
        } plain = {*symbol};
        plain.symbol.st_info =
            (unsigned char)ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);
        if (plain.symbol.st_info != symbol->st_info)
            overwrite(symbol, plain.first_word);
        overwrite(&symbol->st_value, (uint64_t)one->hook - library->l_addr);
    }
    for (const struct link_map *map = first_map(); map; map = map->l_next)
        rebind_imports(map, bind_to_hook, &(struct redirections){all, all + count});
}
