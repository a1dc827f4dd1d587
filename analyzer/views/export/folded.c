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

static char *fold(const struct stacks *stacks, const struct stack_total *total) {
    GString *line = g_string_new("");
    if (stacks->profile->processes->len > 1 && *program_of(total->thread))
        add_name(line, "", program_of(total->thread), "/");
    add_name(line, "", name_thread(stacks->namer, total->thread), "");
    /* Some readers drop leading spaces, or take such a line for a comment. */
    if (line->str[0] == '#' || line->str[0] == ' ')
        line->str[0] = '_';
    g_autoptr(GArray) frames = namer_frames(stacks->namer, total->location, total->callers);
    for (guint i = frames->len; i-- > 0;) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        if (frame->function)
            add_name(line, ";", frame->function, "");
        else
            add_name(line, ";[", frame->module ? frame->module : "unknown", "]");
    }
    if (total->variable)
        add_name(line, ";[data] ", total->variable, "");
    join_last_number(line);
    return g_string_free(line, FALSE);
}

static gint compare_lines(gconstpointer a, gconstpointer b, gpointer unused) {
    (void)unused;
    return strcmp(a, b);
}

static gboolean write_line(gpointer line, gpointer weight, gpointer stream) {
    return fprintf(stream, "%s %zu\n", (char *)line, GPOINTER_TO_SIZE(weight)) < 0;
}

void folded_write(const struct stacks *stacks, FILE *stream) {
    /* Instructions of one function, and threads of one name, make one line. */
    g_autoptr(GTree) weights = g_tree_new_full(compare_lines, NULL, g_free, NULL);
    EACH_POINTER (struct stack_total, total, stacks->totals) {
        char *line = fold(stacks, total);
        gsize sum = GPOINTER_TO_SIZE(g_tree_lookup(weights, line)) + total->weight;
        g_tree_insert(weights, line, GSIZE_TO_POINTER(sum));
    }
    g_tree_foreach(weights, write_line, stream);
}
