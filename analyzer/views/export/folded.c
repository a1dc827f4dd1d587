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

static void spell_thread(const struct stacks *stacks, guint index, GString *text) {
    const struct thread *thread = stacks->profile->threads->pdata[index];
    if (stacks->profile->processes->len > 1 && *program_of(thread))
        add_name(text, "", program_of(thread), "/");
    add_name(text, "", name_thread(stacks->namer, thread), "");
    /* Some readers drop leading spaces, or take such a line for a comment. */
    if (text->str[0] == '#' || text->str[0] == ' ')
        text->str[0] = '_';
}

static void spell_path(const struct stacks *stacks, guint index, GString *text) {
    const struct call_path *path = stacks->paths->pdata[index];
    g_autoptr(GArray) frames = namer_frames(stacks->namer, path->location, path->callers);
    for (guint i = frames->len; i-- > 0;) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        if (frame->function)
            add_name(text, ";", frame->function, "");
        else
            add_name(text, ";[", frame->module ? frame->module : "unknown", "]");
    }
}

static void spell_variable(const struct stacks *stacks, guint index, GString *text) {
    if (index)
        add_name(text, ";[data] ", stacks->variables->pdata[index], "");
}

static gint compare_texts(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Returns the distinct texts of one part in order, and renumbers the totals to index those. So the
 * instructions of one function become one, as do the threads of one name. */
static GPtrArray *spell_part(struct stacks *stacks, enum stack_part part) {
    static void (*const spell[PART_COUNT])(const struct stacks *, guint,
                                           GString *) = {spell_thread, spell_path, spell_variable};
    const GPtrArray *const things[PART_COUNT] = {stacks->profile->threads, stacks->paths,
                                                 stacks->variables};
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) ranks = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree guint **rank_of = g_new0(guint *, things[part]->len);
    g_autoptr(GString) text = g_string_new("");
    EACH_ELEMENT (struct stack_total, total, stacks->totals) {
        guint index = total->parts[part];
        if (rank_of[index])
            continue;
        spell[part](stacks, index, g_string_truncate(text, 0));
        if (!(rank_of[index] = g_hash_table_lookup(ranks, text->str))) {
            char *kept = g_strdup(text->str);
            g_ptr_array_add(texts, kept);
            g_hash_table_insert(ranks, kept, rank_of[index] = g_new(guint, 1));
        }
    }
    g_ptr_array_sort(texts, compare_texts);
    for (guint i = 0; i < texts->len; i++)
        *(guint *)g_hash_table_lookup(ranks, texts->pdata[i]) = i;
    EACH_ELEMENT (struct stack_total, total, stacks->totals)
        total->parts[part] = *rank_of[total->parts[part]];
    return texts;
}

void folded_write(struct stacks *stacks, FILE *stream) {
    GPtrArray *texts[PART_COUNT];
    for (enum stack_part part = PART_COUNT; part-- > 0;) {
        texts[part] = spell_part(stacks, part);
        if (texts[part]->len > 1)
            stacks_sort(stacks, part);
    }
    g_autoptr(GString) line = g_string_new("");
    uint64_t weight = 0;
    for (guint i = 0; i < stacks->totals->len; i++) {
        const struct stack_total *total = &g_array_index(stacks->totals, struct stack_total, i);
        weight += total->weight;
        if (i + 1 < stacks->totals->len &&
            memcmp(total->parts, total[1].parts, sizeof total->parts) == 0)
            continue;
        g_string_truncate(line, 0);
        for (enum stack_part part = 0; part < PART_COUNT; part++)
            g_string_append(line, texts[part]->pdata[total->parts[part]]);
        join_last_number(line);
        if (fprintf(stream, "%s %lu\n", line->str, weight) < 0)
            break;
        weight = 0;
    }
    for (enum stack_part part = 0; part < PART_COUNT; part++)
        g_ptr_array_unref(texts[part]);
}
