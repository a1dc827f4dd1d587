#include "analyzer/naming/binary.h"

#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/kernel_symbols.h"
#include "analyzer/naming/symbol_table.h"
#include "common/system/files.h"

#include <sys/stat.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define ELF_COMPRESSION_ZSTD 2

static bool is_recorded_file(const struct binary *binary, const struct stat *status) {
    const struct module *module = binary->module;
    if (!*module->build_id)
        return (uint64_t)status->st_size == module->file_size &&
               modification_time(status) == module->modified;
    const unsigned char *bits;
    GElf_Addr address;
    int size = dwfl_module_build_id(binary->file, &bits, &address);
    g_autofree char *build_id =
        hexadecimal((struct bytes){size > 0 ? bits : NULL, (uint64_t)MAX(size, 0)});
    /* The agent keeps only the start of an unusually long one. */
    return g_str_has_prefix(build_id, module->build_id);
}

static bool has_zstd_sections(Dwfl_Module *file) {
    GElf_Addr bias;
    Elf *elf = dwfl_module_getelf(file, &bias);
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (gelf_getchdr(section, &header) && header.ch_type == ELF_COMPRESSION_ZSTD)
            return true;
    }
    return false;
}

/* The places in which libdw looks by default, after the copies. */
static char *debug_path_under(const char *root) {
    g_autofree char *absolute = g_canonicalize_filename(root, NULL);
    return g_strconcat(absolute, DEBUG_DIRECTORY "::.debug:" DEBUG_DIRECTORY, NULL);
}

struct binary *binary_open(const struct module *module) {
    struct binary *binary = g_new(struct binary, 1);
    *binary = (struct binary){.module = module, .state = BINARY_MISSING};
    if (strcmp(module->path, KERNEL_MODULE) == 0)
        binary->kernel = kernel_symbols_load(module->build_id);
    struct stat status;
    if (!module->file || stat(module->file, &status) != 0 || !S_ISREG(status.st_mode))
        return binary;
    binary->debug_path =
        module->root && !strchr(module->root, ':') ? debug_path_under(module->root) : NULL;
    binary->callbacks = (Dwfl_Callbacks){dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                         dwfl_offline_section_address, &binary->debug_path};
    binary->session = dwfl_begin(&binary->callbacks);
    binary->file = dwfl_report_elf(binary->session, module->path, module->file, -1, 0, true);
    dwfl_report_end(binary->session, NULL, NULL);
    if (!binary->file)
        return binary;
    if (!is_recorded_file(binary, &status)) {
        binary->state = BINARY_CHANGED;
        binary->file = NULL;
        return binary;
    }
    binary->state = BINARY_UNEXAMINED;
    return binary;
}

struct debug_index *binary_debug(struct binary *binary) {
    if (binary->state != BINARY_UNEXAMINED)
        return binary->debug;
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(binary->file, &bias);
    binary->debug = dwarf && bias == 0 ? debug_index_new(dwarf) : NULL;
    binary->state = binary->debug                     ? BINARY_WITH_DEBUG_INFO
                    : has_zstd_sections(binary->file) ? BINARY_ZSTD_DEBUG_INFO
                                                      : BINARY_SYMBOLS_ONLY;
    return binary->debug;
}

void binary_close(struct binary *binary) {
    if (!binary)
        return;
    g_clear_pointer(&binary->debug, debug_index_free);
    g_clear_pointer(&binary->symbols, symbol_table_free);
    g_clear_pointer(&binary->routines, g_hash_table_unref);
    g_clear_pointer(&binary->kernel, kernel_symbols_free);
    dwfl_end(binary->session);
    g_free(binary->debug_path);
    g_free(binary);
}

const struct architecture *binary_architecture(const struct binary *binary) {
    GElf_Addr bias;
    Elf *elf = binary && binary->file ? dwfl_module_getelf(binary->file, &bias) : NULL;
    GElf_Ehdr header;
    return elf && gelf_getehdr(elf, &header) ? architecture_of(header.e_machine) : NULL;
}

const char *binary_debug_file(struct binary *binary) {
    binary_debug(binary);
    Dwarf_Addr bias;
    const char *path = NULL;
    if (dwfl_module_getdwarf(binary->file, &bias))
        dwfl_module_info(binary->file, NULL, NULL, NULL, NULL, NULL, NULL, &path);
    return path;
}

static const struct symbol_table *symbols_of(struct binary *binary) {
    if (!binary->symbols)
        binary->symbols = symbol_table_new(binary->file);
    return binary->symbols;
}

bool binary_symbol_at(struct binary *binary, uint64_t address, struct symbol *symbol) {
    return binary->kernel ? kernel_symbol_at(binary->kernel, address, symbol)
                          : binary->file && symbol_table_find(symbols_of(binary), address, symbol);
}

bool binary_function_at(struct binary *binary, uint64_t address, struct symbol *symbol) {
    return binary->kernel
               ? kernel_symbol_at(binary->kernel, address, symbol)
               : binary->file && symbol_table_find_function(symbols_of(binary), address, symbol);
}

char *demangle(const char *name) {
    g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));
    char *plain = rust_demangle(unversioned, DMGL_NO_OPTS);
    if (!plain)
        plain = cplus_demangle_v3(unversioned, DMGL_NO_OPTS);
    /* GLib frees with free() too. Compilers add suffixes such as ".part.0" and ".cold". */
    return plain ? plain
                 : g_strndup(unversioned, strcspn(unversioned + (*unversioned == '.'), "."));
}
