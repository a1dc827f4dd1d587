#include "analyzer/naming/namer.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/entries.h"
#include "common/system/files.h"

#include <dwarf.h>

struct namer {
    const struct profile *profile;
    GPtrArray *binaries;
    GHashTable *frames; /* by location */
    GStringChunk *strings;
    struct type_table *types;
    GHashTable *memos;
};

struct memo {
    uint64_t first;
    const void *second;
    max_align_t answer[];
};

static guint hash_memo(gconstpointer key) {
    const struct memo *memo = key;
    return (guint)hash_combine(memo->first, (uintptr_t)memo->second);
}

static gboolean same_memo(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, offsetof(struct memo, answer)) == 0;
}

struct namer *namer_new(const struct profile *profile) {
    struct namer *namer = g_new(struct namer, 1);
    *namer = (struct namer){profile,
                            g_ptr_array_new_with_free_func((GDestroyNotify)binary_close),
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                            g_string_chunk_new(4 * KIB),
                            type_table_new(),
                            g_hash_table_new_full(hash_memo, same_memo, g_free, NULL)};

    return namer;
}

void namer_free(struct namer *namer) {
    g_ptr_array_unref(namer->binaries);
    g_hash_table_unref(namer->frames);
    g_string_chunk_free(namer->strings);
    type_table_free(namer->types);
    g_hash_table_unref(namer->memos);
    g_free(namer);
}

struct binary *namer_binary(struct namer *namer, uint64_t location) {
    uint64_t index = location_module(location);
    if (index >= namer->binaries->len) /* modules turn up while a profile is being read */
        g_ptr_array_set_size(namer->binaries, (gint)namer->profile->modules->len);
    if (index && !namer->binaries->pdata[index])
        namer->binaries->pdata[index] = binary_open(namer->profile->modules->pdata[index]);
    return namer->binaries->pdata[index];
}

const GPtrArray *namer_binaries(const struct namer *namer) {
    return namer->binaries;
}

struct type_table *namer_types(struct namer *namer) {
    return namer->types;
}

void *namer_memo(struct namer *namer, uint64_t first, const void *second, size_t size,
                 bool *fresh) {
    struct memo key = {first, second}, *memo = g_hash_table_lookup(namer->memos, &key);
    *fresh = !memo;
    if (!memo) {
        memo = g_malloc0(sizeof *memo + size);
        *memo = key;
        g_hash_table_add(namer->memos, memo);
    }
    return memo->answer;
}

const char *namer_keep(struct namer *namer, char *text) {
    const char *kept = text ? g_string_chunk_insert_const(namer->strings, text) : NULL;
    g_free(text);
    return kept;
}

const char *namer_entry_name(struct namer *namer, Dwarf_Die *entry) {
    static const char question;
    bool fresh;
    const char **name = namer_memo(namer, (uintptr_t)entry->addr, &question, sizeof *name, &fresh);
    if (fresh)
        *name = namer_keep(namer, entry_qualified_name(entry));
    return *name;
}

static const char *function_name(struct namer *namer, Dwarf_Die *scope) {
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    /* In C, a linkage name is an internal alias. */
    bool mangled = linked && (g_str_has_prefix(linked, "_Z") || g_str_has_prefix(linked, "_R"));
    return mangled ? namer_keep(namer, demangle(linked)) : namer_entry_name(namer, scope);
}

static void add_frame(GArray *frames, struct source_frame frame) {
    frame.library |= is_library_file(frame.file);
    g_array_append_val(frames, frame);
}

static void add_debug_frames(struct namer *namer, struct debug_index *debug,
                             struct source_frame *frame, GArray *frames) {
    int line = 0;
    Dwarf_Line *row = debug_index_line(debug, frame->address);
    if (row && dwarf_lineno(row, &line) == 0)
        frame->file = dwarf_linesrc(row, NULL, NULL);
    frame->line = (unsigned)line;
    g_autoptr(GArray) scopes = debug_index_scopes(debug, frame->address);
    for (guint i = scopes->len; i-- > 0;) {
        Dwarf_Die *scope = &g_array_index(scopes, Dwarf_Die, i);
        if (dwarf_tag(scope) == DW_TAG_lexical_block)
            continue;
        frame->function = function_name(namer, scope);
        frame->inlined = i > 0;
        if (!frame->inlined)
            break;
        add_frame(frames, *frame);
        frame->file = entry_file(scope, DW_AT_call_file);
        frame->line = (unsigned)entry_number(scope, DW_AT_call_line, 0);
    }
}

static bool is_atomic_helper(const struct binary *binary, const struct source_frame *frame) {
    const struct architecture *architecture = binary_architecture(binary);
    return architecture && architecture->atomic_helper_prefix &&
           g_str_has_prefix(frame->function, architecture->atomic_helper_prefix);
}

static GArray *describe(struct namer *namer, uint64_t location) {
    GArray *frames = NEW_ARRAY(struct source_frame);
    struct source_frame frame = {.address = location_address(location)};
    struct binary *binary = namer_binary(namer, location);
    if (binary) {
        frame.module = path_basename(binary->module->path);
        frame.library = binary->module->runtime;
    }
    if (binary && binary_debug(binary))
        add_debug_frames(namer, binary_debug(binary), &frame, frames);
    struct symbol symbol;
    if (binary && !frame.function && binary_symbol_at(binary, frame.address, &symbol))
        frame.function = namer_keep(namer, demangle(symbol.name));
    if (!frame.file && frame.function)
        frame.library |= g_str_has_prefix(frame.function, "std::") ||
                         strcmp(frame.function, "_start") == 0 ||
                         g_str_has_prefix(frame.function, "operator new");
    frame.library |= frame.function && is_atomic_helper(binary, &frame);
    add_frame(frames, frame);
    return frames;
}

static void append_frames(struct namer *namer, uint64_t location, GArray *frames) {
    GArray *known = g_hash_table_lookup(namer->frames, GSIZE_TO_POINTER(location));
    if (!known) {
        known = describe(namer, location);
        g_hash_table_insert(namer->frames, GSIZE_TO_POINTER(location), known);
    }
    g_array_append_vals(frames, known->data, known->len);
}

GArray *namer_frames(struct namer *namer, uint64_t instruction, const struct stack *callers) {
    GArray *frames = NEW_ARRAY(struct source_frame);
    if (instruction)
        append_frames(namer, instruction, frames);
    /* The byte before a return address is part of the call. */
    for (unsigned i = 0; callers && i < callers->depth && location_address(callers->frames[i]); i++)
        append_frames(namer, callers->frames[i] - 1, frames);
    return frames;
}

const struct source_frame *user_frame(const GArray *frames) {
    EACH_ELEMENT (struct source_frame, frame, frames) {
        if (!frame->library)
            return frame;
    }
    return frames->len ? &g_array_index(frames, struct source_frame, 0) : NULL;
}
