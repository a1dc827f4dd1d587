#include "analyzer/views/script/labels.h"

#include "analyzer/views/page.h"
#include "analyzer/views/variables.h"
#include "common/system/files.h"

#include <json.h>

#define RECENT_TEXT_BITS 8
#define RECENT_SYMBOL_BITS 15

struct labels {
    const struct profile *profile;
    struct namer *namer;
    struct variables *variables;
    GHashTable *texts, *symbols, *quoted; /* by the address of the name */
    GHashTable *source_lines;             /* by location */
    /* Most samples repeat an earlier one's names, and these answer without a search. */
    struct recent_text {
        const char *text, *label;
    } recent_texts[1 << RECENT_TEXT_BITS];
    struct recent_symbol {
        uint64_t location, offset;
        const char *label;
    } recent_symbols[1 << RECENT_SYMBOL_BITS];
};

struct labels *labels_new(const struct profile *profile, struct namer *namer) {
    struct labels *labels = g_new0(struct labels, 1);
    labels->profile = profile;
    labels->namer = namer;
    labels->variables = variables_new(namer, VARIABLE_EXACT);
    labels->texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    labels->symbols = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    labels->quoted = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    labels->source_lines = g_hash_table_new(NULL, NULL);
    return labels;
}

void labels_free(struct labels *labels) {
    g_hash_table_unref(labels->texts);
    g_hash_table_unref(labels->symbols);
    g_hash_table_unref(labels->quoted);
    g_hash_table_unref(labels->source_lines);
    variables_free(labels->variables);
    g_free(labels);
}

const char *label_text(struct labels *labels, const char *text) {
    struct recent_text *recent =
        &labels->recent_texts[hash_bits((uintptr_t)text, RECENT_TEXT_BITS)];
    if (recent->text == text)
        return recent->label;
    char *safe = text ? g_hash_table_lookup(labels->texts, text) : NULL;
    if (text && !safe)
        g_hash_table_insert(labels->texts, (gpointer)text, safe = printable(text));
    *recent = (struct recent_text){text, safe};
    return safe;
}

const char *label_quoted(struct labels *labels, const char *label) {
    char *quoted = g_hash_table_lookup(labels->quoted, label);
    if (!quoted) {
        json_object *string = json_object_new_string(label);
        quoted = g_strdup(json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE));
        json_object_put(string);
        g_hash_table_insert(labels->quoted, (gpointer)label, quoted);
    }
    return quoted;
}

static const struct module *module_at(const struct labels *labels, uint64_t location) {
    return labels->profile->modules->pdata[location_module(location)];
}

/* A suffix such as .cold stays, since the offset counts from that part. */
static char *spell_symbol(const char *name) {
    bool mangled = g_str_has_prefix(name, "_Z") || g_str_has_prefix(name, "_R");
    g_autofree char *plain = mangled ? demangle(name) : g_strdup(name);
    return printable(plain);
}

static const char *find_symbol(struct labels *labels, uint64_t location, uint64_t *offset) {
    struct binary *binary = namer_binary(labels->namer, location);
    struct symbol symbol;
    if (!binary || !binary_function_at(binary, location_address(location), &symbol))
        return NULL;
    *offset = location_address(location) - location_address(symbol.start);
    char *name = g_hash_table_lookup(labels->symbols, symbol.name);
    if (!name)
        g_hash_table_insert(labels->symbols, (gpointer)symbol.name,
                            name = spell_symbol(symbol.name));
    return name;
}

const char *label_symbol(struct labels *labels, uint64_t location, uint64_t *offset) {
    struct recent_symbol *recent = &labels->recent_symbols[hash_bits(location, RECENT_SYMBOL_BITS)];
    if (recent->location != location) {
        recent->location = location;
        recent->label = find_symbol(labels, location, &recent->offset);
    }
    *offset = recent->offset;
    return recent->label;
}

const char *label_module(struct labels *labels, uint64_t location) {
    const struct module *module = module_at(labels, location);
    return module ? label_text(labels, module->path) : NULL;
}

const char *label_source_line(struct labels *labels, uint64_t location) {
    gpointer key = GSIZE_TO_POINTER(location), known;
    if (!location_module(location))
        return NULL;
    if (g_hash_table_lookup_extended(labels->source_lines, key, NULL, &known))
        return known;
    g_autoptr(GArray) frames = namer_frames(labels->namer, location, NULL);
    const struct source_frame *frame = &g_array_index(frames, struct source_frame, 0);
    const char *line =
        frame->file && frame->line
            ? label_text(labels, NAMER_PRINT(labels->namer, "%s:%u", path_basename(frame->file),
                                             frame->line))
            : NULL;
    g_hash_table_insert(labels->source_lines, key, (gpointer)line);
    return line;
}

const char *label_variable(struct labels *labels, const struct event *event) {
    return label_text(labels, variables_name(labels->variables, event));
}
