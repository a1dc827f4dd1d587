#include "analyzer/views/export/folded.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/data.h"
#include "analyzer/views/page.h"

/* The format has no way to escape a semicolon. */
static void add_name(GString *line, const char *before, const char *name, const char *after) {
    g_autofree char *safe = printable(name);
    g_string_append(line, before);
    g_string_append(line, g_strdelimit(safe, ";", ':'));
    g_string_append(line, after);
}

/* A last word that is a number would be read as the first of two weights. */
static void join_last_number(GString *line) {
    size_t end = line->len;
    while (end && strchr("0123456789. ", line->str[end - 1]))
        end--;
    g_strdelimit(line->str + end, " ", '_');
}

static void add_frames(GString *line, struct namer *namer, uint64_t location,
                       const struct stack *callers) {
    g_autoptr(GArray) frames = namer_frames(namer, location, callers);
    for (guint i = frames->len; i-- > 0;) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        if (frame->function)
            add_name(line, ";", frame->function, "");
        else
            add_name(line, ";[", frame->module ? frame->module : "unknown", "]");
    }
}

/* Many totals have the same callers, so their text is kept in `known`. */
static const char *callers_text(struct namer *namer, GHashTable *known,
                                const struct stack *callers) {
    char *text = g_hash_table_lookup(known, callers);
    if (!text) {
        GString *line = g_string_new("");
        add_frames(line, namer, 0, callers);
        g_hash_table_insert(known, (gpointer)callers, text = g_string_free(line, FALSE));
    }
    return text;
}

static void fold(const struct stacks *stacks, GHashTable *callers, const struct stack_total *total,
                 GString *line) {
    g_string_truncate(line, 0);
    if (stacks->profile->processes->len > 1 && *program_of(total->thread))
        add_name(line, "", program_of(total->thread), "/");
    add_name(line, "", name_thread(stacks->namer, total->thread), "");
    /* Some readers drop leading spaces, or take such a line for a comment. */
    if (line->str[0] == '#' || line->str[0] == ' ')
        line->str[0] = '_';
    g_string_append(line, callers_text(stacks->namer, callers, total->callers));
    add_frames(line, stacks->namer, total->location, NULL);
    if (total->variable)
        add_name(line, ";[data] ", total->variable, "");
    join_last_number(line);
}

static gint compare_lines(gconstpointer a, gconstpointer b) {
    return strcmp(a, b);
}

void folded_write(const struct stacks *stacks, FILE *stream) {
    /* Instructions of one function, and threads of one name, make one line. */
    g_autoptr(GHashTable) weights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) callers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) line = g_string_new("");
    EACH_POINTER (struct stack_total, total, stacks->totals) {
        fold(stacks, callers, total, line);
        uint64_t *weight = g_hash_table_lookup(weights, line->str);
        if (!weight)
            g_hash_table_insert(weights, g_strdup(line->str), weight = g_new0(uint64_t, 1));
        *weight += total->weight;
    }
    g_autoptr(GList) lines = g_list_sort(g_hash_table_get_keys(weights), compare_lines);
    for (GList *at = lines; at && !ferror(stream); at = at->next)
        fprintf(stream, "%s %lu\n", (char *)at->data,
                *(uint64_t *)g_hash_table_lookup(weights, at->data));
}
