#include "agent/unwind/private_library.h"

#include "common/arch/arch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_SEGMENTS 16

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[MOST_SEGMENTS];
};

static bool read_headers(int fd, struct headers *headers) {
    return read(fd, headers, sizeof *headers) == sizeof *headers &&
           memcmp(headers->file.e_ident, ELFMAG, SELFMAG) == 0 && headers->file.e_type == ET_DYN &&
           headers->file.e_machine == ARCH_ELF_MACHINE &&
           headers->file.e_phoff == sizeof headers->file && headers->file.e_phnum <= MOST_SEGMENTS;
}

/* The reservation beneath supplies the whole pages of a segment's zeroed part. */
static bool map_segment(int fd, char *base, const Elf64_Phdr *segment) {
    uint64_t page = (uint64_t)getpagesize(), slack = segment->p_vaddr % page;
    uint64_t file_end = segment->p_vaddr + segment->p_filesz;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (mmap(base + segment->p_vaddr - slack, segment->p_filesz + slack, protection,
             MAP_PRIVATE | MAP_FIXED, fd, (off_t)(segment->p_offset - slack)) == MAP_FAILED)
        return false;
    if (segment->p_memsz > segment->p_filesz && (segment->p_flags & PF_W))
        memset(base + file_end, 0, roundup(file_end, page) - file_end);
    return true;
}

/* Returns the dynamic section. */
static const Elf64_Dyn *map_segments(int fd, struct private_library *library) {
    struct headers headers;
    if (!read_headers(fd, &headers))
        return NULL;
    const Elf64_Phdr *first = headers.segments, *end = first + headers.file.e_phnum;
    uint64_t size = 0;
    for (const Elf64_Phdr *segment = first; segment < end; segment++)
        size = MAX(size, segment->p_vaddr + segment->p_memsz);
    library->base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (library->base == MAP_FAILED)
        return NULL;
    const Elf64_Dyn *dynamic = NULL;
    for (const Elf64_Phdr *segment = first; segment < end; segment++) {
        if (segment->p_type == PT_LOAD && !map_segment(fd, library->base, segment))
            return NULL;
        if (segment->p_type == PT_DYNAMIC)
            dynamic = (const Elf64_Dyn *)(library->base + segment->p_vaddr);
    }
    return dynamic;
}

static bool relocate(const struct private_library *library, uint64_t table, uint64_t size,
                     void *(*import)(const char *name, bool weak)) {
    const Elf64_Rela *entry = (const Elf64_Rela *)(library->base + table);
    for (const Elf64_Rela *end = entry + size / sizeof *entry; entry < end; entry++) {
        const Elf64_Sym *symbol = &library->table.symbols[ELF64_R_SYM(entry->r_info)];
        uint64_t type = ELF64_R_TYPE(entry->r_info);
        char *value = library->base;
        if (type == ARCH_RELOCATION_TLS_MODULE)
            continue;
        if (type == ARCH_RELOCATION_GLOBAL || type == ARCH_RELOCATION_CALL ||
            type == ARCH_RELOCATION_ABSOLUTE)
            value = symbol->st_shndx != SHN_UNDEF
                        ? library->base + symbol->st_value
                        : import(library->table.names + symbol->st_name,
                                 ELF64_ST_BIND(symbol->st_info) == STB_WEAK);
        else if (type != ARCH_RELOCATION_RELATIVE)
            return false;
        *(uint64_t *)(library->base + entry->r_offset) =
            (uint64_t)value + (uint64_t)entry->r_addend;
    }
    return true;
}

bool private_library_load(struct private_library *library, const char *path,
                          void *(*import)(const char *name, bool weak)) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const Elf64_Dyn *dynamic = map_segments(fd, library);
    close(fd);
    if (!dynamic || dynamic_value(dynamic, DT_RELR) ||
        !dynamic_symbols_init(&library->table, dynamic, (uintptr_t)library->base))
        return false;
    return relocate(library, dynamic_value(dynamic, DT_RELA), dynamic_value(dynamic, DT_RELASZ),
                    import) &&
           relocate(library, dynamic_value(dynamic, DT_JMPREL), dynamic_value(dynamic, DT_PLTRELSZ),
                    import);
}

void *private_library_find(const struct private_library *library, const char *name) {
    const Elf64_Sym *symbol = dynamic_symbols_find(&library->table, name);
    return symbol ? library->base + symbol->st_value : NULL;
}
