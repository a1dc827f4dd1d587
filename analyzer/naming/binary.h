/* A module's file, with its symbols and whatever debug information there is for it. */
#pragma once

#include "analyzer/model/profile.h"
#include "common/arch/arch.h"

#include <elfutils/libdwfl.h>

enum binary_state {
    BINARY_UNEXAMINED, /* nothing has asked for its debug information */
    BINARY_WITH_DEBUG_INFO,
    BINARY_SYMBOLS_ONLY,
    BINARY_ZSTD_DEBUG_INFO, /* compressed in a way that this libdw cannot read */
    BINARY_MISSING,
    BINARY_CHANGED, /* not the file that was recorded, so it names nothing */
};

struct binary {
    const struct module *module;
    enum binary_state state;
    Dwfl_Callbacks callbacks;
    char *debug_path;
    Dwfl *session;
    Dwfl_Module *file;             /* NULL if missing or changed */
    GHashTable *routines;          /* see routine.h */
    struct debug_index *debug;     /* see binary_debug() */
    struct symbol_table *symbols;  /* NULL until it is needed */
    struct kernel_symbols *kernel; /* in place of a file; may be NULL */
};

struct binary *binary_open(const struct module *module);
void binary_close(struct binary *binary);
/* NULL without debug information. The first call loads it, and settles the state. */
struct debug_index *binary_debug(struct binary *binary);
/* The separate file that holds its debug information, or NULL. */
const char *binary_debug_file(struct binary *binary);

/* NULL without a file, or for a processor whose code cannot be read. */
const struct architecture *binary_architecture(const struct binary *binary);

struct symbol {
    const char *name; /* as the linker has it */
    uint64_t start, size;
};

/* Fails unless the symbol's extent covers the address. */
bool binary_symbol_at(struct binary *binary, uint64_t address, struct symbol *symbol);
/* Likewise, but only code, and by its best-known name. */
bool binary_function_at(struct binary *binary, uint64_t address, struct symbol *symbol);

/* A C++ or Rust name without its parameters, or a C name without its version or suffix. */
char *demangle(const char *name);
