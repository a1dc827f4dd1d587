#include "analyzer/views/variables.h"

#include "analyzer/naming/data.h"
#include "analyzer/naming/inference.h"
#include "analyzer/naming/shape.h"
#include "analyzer/views/frame_text.h"

#define MOST_REMEMBERED 200000
#define RECENT_BITS 15

/* All that a name depends on. Naming takes microseconds, so as many samples as possible must ask
 * the same question. */
struct question {
    uint32_t size, in_heap;
    uint64_t object_size;
    union {
        struct {
            uint64_t instruction, location, offset;
            const struct stack *callers;
            const struct object *object;
        };
        /* In a heap block, code matters only by what it takes the block for. */
        struct {
            const struct pointer *used, *allocated;
            uint64_t used_position, allocated_position;
        };
    };
};

struct variables {
    struct namer *namer;
    enum variable_style style;
    GHashTable *answers;  /* by struct question */
    GHashTable *pointers; /* one of each */
    /* Most samples repeat an earlier one's code and site, and these answer without a search. */
    struct recent_access {
        uint64_t instruction;
        const struct stack *callers;
        const struct pointer *used;
    } accesses[1 << RECENT_BITS];
    struct recent_site {
        const struct stack *allocation;
        const struct pointer *allocated;
        const char *label; /* for its blocks that have no name */
    } sites[1 << RECENT_BITS];
};

static guint hash_question(gconstpointer key) {
    const struct question *question = key;
    return (guint)hash_combine(
        hash_combine(hash_combine(question->object_size, question->instruction),
                     question->location),
        hash_combine(hash_combine((uintptr_t)question->object, question->offset),
                     (uintptr_t)question->callers));
}

static gboolean same_question(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct question)) == 0;
}

static guint hash_pointer(gconstpointer key) {
    const struct pointer *pointer = key;
    return (guint)hash_combine(hash_combine((uintptr_t)pointer->holder, (uintptr_t)pointer->type),
                               (uint64_t)pointer->offset);
}

static gboolean same_pointer(gconstpointer first, gconstpointer second) {
    const struct pointer *a = first, *b = second;
    return a->type == b->type && a->offset == b->offset && a->indexed == b->indexed &&
           a->whole_steps == b->whole_steps && a->variable == b->variable && a->holder == b->holder;
}

struct variables *variables_new(struct namer *namer, enum variable_style style) {
    struct variables *variables = g_new0(struct variables, 1);
    variables->namer = namer;
    variables->style = style;
    variables->answers = g_hash_table_new_full(hash_question, same_question, g_free, NULL);
    variables->pointers = g_hash_table_new_full(hash_pointer, same_pointer, g_free, NULL);
    return variables;
}

void variables_free(struct variables *variables) {
    g_hash_table_unref(variables->answers);
    g_hash_table_unref(variables->pointers);
    g_free(variables);
}

/* Equal pointers become one, and those without a type NULL. */
static const struct pointer *intern(struct variables *variables, struct pointer pointer) {
    struct pointer *kept = pointer.type ? g_hash_table_lookup(variables->pointers, &pointer) : NULL;
    if (pointer.type && !kept)
        g_hash_table_add(variables->pointers, kept = g_memdup2(&pointer, sizeof pointer));
    return kept;
}

static const struct pointer *pointer_used(struct variables *variables, const struct event *event) {
    struct recent_access *recent = &variables->accesses[hash_bits(
        hash_combine(event->instruction, (uintptr_t)event->callers), RECENT_BITS)];
    if (recent->instruction != event->instruction || recent->callers != event->callers)
        *recent = (struct recent_access){
            event->instruction, event->callers,
            intern(variables,
                   infer_from_access(variables->namer, event->instruction, event->callers))};
    return recent->used;
}

static const char *site_label(struct namer *namer, const struct stack *allocation) {
    static const char question;
    bool fresh;
    const char **label = namer_memo(namer, (uintptr_t)allocation, &question, sizeof *label, &fresh);
    if (fresh) {
        g_autoptr(GArray) frames = namer_frames(namer, 0, allocation);
        g_autofree char *site = frames->len ? frame_text(user_frame(frames)) : NULL;
        *label = namer_keep(namer, g_strconcat("heap block", site ? " from " : NULL, site, NULL));
    }
    return *label;
}

static const struct recent_site *site_of(struct variables *variables, const struct object *block) {
    const struct stack *allocation = block->allocation;
    struct recent_site *recent = &variables->sites[hash_bits((uintptr_t)allocation, RECENT_BITS)];
    if (!recent->label || recent->allocation != allocation)
        *recent = (struct recent_site){
            allocation, intern(variables, infer_from_allocation(variables->namer, allocation)),
            site_label(variables->namer, allocation)};
    return recent;
}

/* Where an access lies in a block that starts `start` bytes into an object of this type. Labels
 * have no indices, so if the block is an array of them, all its elements count as the first.
 * An exact offset comes after those within an element, and 0 also stands for a type that does not
 * fit the block. This must tell apart whatever name_data() does. */
static uint64_t position_in_block(enum variable_style style, const struct event *event,
                                  const struct type *type, int64_t start) {
    uint64_t offset = event->address - event->object->start + (uint64_t)start,
             size = event->object->size + (uint64_t)start;
    if (!type->size)
        return 0;
    if (offset >= size || event->size > size - offset || size <= roundup(type->size, LINE_SIZE) ||
        type_is_open_ended(type))
        return type->size + offset;
    return size % type->size         ? 0
           : style == VARIABLE_LABEL ? offset % type->size
                                     : type->size + offset;
}

static void ask_about_block(struct variables *variables, const struct event *event,
                            struct question *question) {
    const struct pointer *used = pointer_used(variables, event),
                         *allocated = site_of(variables, event->object)->allocated;
    bool uses_record = used && is_user_record(used->type);
    question->in_heap = true;
    question->used = used;
    question->allocated = allocated;
    question->used_position =
        uses_record ? position_in_block(variables->style, event, used->type, 0) : 0;
    question->allocated_position =
        allocated ? position_in_block(variables->style, event, allocated->type, allocated->offset)
                  : 0;
    question->object_size = uses_record || allocated ? event->object->size : 0;
}

static struct question question_of(struct variables *variables, const struct event *event) {
    const struct object *object = event->object;
    /* Naming a member of the union clears all of it, for memcmp(). */
    struct question question = {.size = event->size, .instruction = 0};
    if (object && object->kind == OBJECT_HEAP) {
        ask_about_block(variables, event, &question);
        return question;
    }
    question.instruction = event->instruction;
    question.location = event->location;
    question.callers = event->callers;
    question.object = object;
    if (object && object->kind != OBJECT_SHARED)
        question.offset = event->address - object->start;
    if (object && object->kind == OBJECT_STACK)
        question.object_size = event->stack_offset;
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

/* NULL for a heap block without a name, too. */
static char *label_of(struct namer *namer, const struct event *event) {
    const struct object *object = event->object;
    struct data_name name = name_event(namer, event);
    if (name.variable)
        return without_indices(name.variable);
    if (!object || object->kind == OBJECT_HEAP)
        return NULL;
    return g_strdup(object->kind == OBJECT_MODULE ? "static data" : name.family);
}

const char *variables_name(struct variables *variables, const struct event *event) {
    struct namer *namer = variables->namer;
    struct event whole = event_with_shape(namer, event);
    bool as_label = variables->style == VARIABLE_LABEL;
    if (!whole.flags || (as_label && (whole.flags & ACCESS_CANDIDATE)))
        return NULL;
    struct question question = question_of(variables, &whole);
    gpointer label;
    if (!g_hash_table_lookup_extended(variables->answers, &question, NULL, &label)) {
        if (g_hash_table_size(variables->answers) == MOST_REMEMBERED)
            g_hash_table_remove_all(variables->answers);
        label = (gpointer)(as_label ? namer_keep(namer, label_of(namer, &whole))
                                    : name_event(namer, &whole).variable);
        g_hash_table_insert(variables->answers, g_memdup2(&question, sizeof question), label);
    }
    return !label && as_label && question.in_heap ? site_of(variables, whole.object)->label : label;
}
