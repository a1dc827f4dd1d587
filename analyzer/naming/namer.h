/* Gives names to the code and the data of a profile. What it returns lives as long as it does. */
#pragma once

#include "analyzer/naming/binary.h"
#include "analyzer/naming/types.h"

struct source_frame {
    const char *function, *file; /* NULL if unknown */
    unsigned line;
    const char *module; /* its file name, or NULL */
    uint64_t address;   /* in the module's file */
    bool inlined;       /* into the next frame */
    bool library;       /* part of the language's runtime, not of the user's program */
};

struct namer;

/* Missing debug information is fetched from the servers in DEBUGINFOD_URLS, if that is set. */
struct namer *namer_new(const struct profile *profile);
void namer_free(struct namer *namer);
typedef struct namer Namer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Namer, namer_free)

/* NULL for a location outside any module. */
struct binary *namer_binary(struct namer *namer, uint64_t location);
/* The binaries that have been asked for so far; the others are NULL. */
const GPtrArray *namer_binaries(const struct namer *namer);

struct type_table *namer_types(struct namer *namer);

/* Remembers answers by two keys. Returns a zeroed block of `size` bytes the first time, and says
 * so. */
void *namer_memo(struct namer *namer, uint64_t first, const void *second, size_t size, bool *fresh);

/* entry_qualified_name(), which searches the entry's unit, worked out once. */
const char *namer_entry_name(struct namer *namer, Dwarf_Die *entry);

#define NAMER_PRINT(namer, ...) namer_keep(namer, g_strdup_printf(__VA_ARGS__))

/* Takes a string, and returns a lasting one. Equal strings give one pointer. */
const char *namer_keep(struct namer *namer, char *text);

/* The source frames of an instruction, if not 0, and of its callers, if not NULL; innermost first.
 * The caller frees the array. */
GArray *namer_frames(struct namer *namer, uint64_t instruction, const struct stack *callers);

/* The innermost frame that is the user's own, or else the innermost; NULL if there is none. */
const struct source_frame *user_frame(const GArray *frames);
