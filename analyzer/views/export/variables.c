#include "analyzer/views/export/variables.h"

#include "analyzer/naming/data.h"
#include "analyzer/naming/shape.h"
#include "analyzer/views/frame_text.h"

#define MOST_REMEMBERED 200000

/* All that a name depends on. Blocks of one size from one site are alike. */
struct question {
    uint64_t instruction, location, size;
    const struct stack *callers;
    const void *owner;
    uint64_t object_size, offset;
};

struct variables {
    struct namer *namer;
    GHashTable *answers; /* by struct question */
};

static guint hash_question(gconstpointer key) {
    const struct question *question = key;
    return (guint)hash_combine(
        hash_combine(question->instruction, (uintptr_t)question->callers),
        hash_combine((uintptr_t)question->owner + question->object_size, question->offset));
}

static gboolean same_question(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct question)) == 0;
}

struct variables *variables_new(struct namer *namer) {
    struct variables *variables = g_new(struct variables, 1);
    *variables = (struct variables){
        namer, g_hash_table_new_full(hash_question, same_question, g_free, NULL)};
    return variables;
}

void variables_free(struct variables *variables) {
    g_hash_table_unref(variables->answers);
    g_free(variables);
}

static struct question question_of(const struct event *event) {
    const struct object *object = event->object;
    struct question question = {.instruction = event->instruction,
                                .location = event->location,
                                .size = event->size,
                                .callers = event->callers,
                                .owner = object};
    if (object && object->kind != OBJECT_SHARED)
        question.offset = event->address - object->start;
    if (object && object->kind == OBJECT_HEAP) {
        question.owner = object->allocation;
        question.object_size = object->size;
    } else if (object && object->kind == OBJECT_STACK) {
        question.object_size = event->stack_offset;
    }
    return question;
}

/* A label for each element of an array would swamp a profile store. */
static char *without_indices(const char *name) {
    GString *kept = g_string_new("");
    for (const char *at = name; *at; at++) {
        g_string_append_c(kept, *at);
        size_t digits = *at == '[' ? strspn(at + 1, "0123456789.") : 0;
        at += at[digits + 1] == ']' ? digits : 0;
    }
    return g_string_free(kept, FALSE);
}

static char *label_of(struct namer *namer, const struct event *event) {
    const struct object *object = event->object;
    struct data_name name = name_event(namer, event);
    if (name.variable)
        return without_indices(name.variable);
    if (!object)
        return NULL;
    if (object->kind != OBJECT_HEAP)
        return g_strdup(object->kind == OBJECT_MODULE ? "static data" : name.family);
    g_autoptr(GArray) frames = namer_frames(namer, 0, object->allocation);
    g_autofree char *site = frames->len ? frame_text(user_frame(frames)) : NULL;
    return g_strconcat("heap block", site ? " from " : NULL, site, NULL);
}

const char *variables_name(struct variables *variables, const struct event *event) {
    struct event whole = event_with_shape(variables->namer, event);
    if (!whole.flags || (whole.flags & ACCESS_CANDIDATE))
        return NULL;
    struct question question = question_of(&whole);
    gpointer answer;
    if (g_hash_table_lookup_extended(variables->answers, &question, NULL, &answer))
        return answer;
    if (g_hash_table_size(variables->answers) == MOST_REMEMBERED)
        g_hash_table_remove_all(variables->answers);
    const char *label = namer_keep(variables->namer, label_of(variables->namer, &whole));
    g_hash_table_insert(variables->answers, g_memdup2(&question, sizeof question), (gpointer)label);
    return label;
}
