#include "analyzer/c2c/backlog.h"

#include "analyzer/model/each.h"

/* What many samples have in common. It has no padding, so its bytes can be compared. */
struct code {
    uint64_t location, instruction, ip;
    const struct stack *callers;
    uint32_t stack_offset;
    count_set counts;
    uint16_t size, flags, origin, is_hit;
};

struct packed_sample {
    const struct object *object;
    uint32_t code, thread, previous, cost, latency;
    uint16_t cpu, offset;
};

struct backlog {
    const struct profile *profile;
    uint64_t line_size;
    GArray *samples;
    GArray *physical_addresses; /* by sample, as far as the last that has one */
    GPtrArray *codes;
    GHashTable *code_numbers; /* counted from 1 */
};

static guint hash_code(gconstpointer key) {
    const struct code *code = key;
    return (guint)hash_combine(
        hash_combine(hash_combine(code->counts, code->ip), (uintptr_t)code->callers),
        code->stack_offset);
}

static gboolean same_code(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(struct code)) == 0;
}

struct backlog *backlog_new(const struct profile *profile, uint64_t line_size) {
    struct backlog *backlog = g_new(struct backlog, 1);
    *backlog = (struct backlog){profile,
                                line_size,
                                g_array_new(FALSE, FALSE, sizeof(struct packed_sample)),
                                NEW_ARRAY(uint64_t),
                                g_ptr_array_new_with_free_func(g_free),
                                g_hash_table_new(hash_code, same_code)};
    return backlog;
}

void backlog_free(struct backlog *backlog) {
    g_array_unref(backlog->samples);
    g_array_unref(backlog->physical_addresses);
    g_ptr_array_unref(backlog->codes);
    g_hash_table_unref(backlog->code_numbers);
    g_free(backlog);
}

static uint32_t code_index(struct backlog *backlog, const struct c2c_sample *sample) {
    const struct event *event = &sample->event;
    struct code code = {event->location,     event->instruction,   sample->ip,  event->callers,
                        event->stack_offset, sample->share.counts, event->size, event->flags,
                        event->origin,       sample->share.is_hit};
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(backlog->code_numbers, &code));
    if (!number) {
        struct code *kept = g_memdup2(&code, sizeof code);
        g_ptr_array_add(backlog->codes, kept);
        number = backlog->codes->len;
        g_hash_table_insert(backlog->code_numbers, kept, GUINT_TO_POINTER(number));
    }
    return number - 1;
}

uint32_t backlog_add(struct backlog *backlog, const struct c2c_sample *sample, uint32_t previous) {
    const struct event *event = &sample->event;
    struct place place = place_of(event->thread, event->object, event->address);
    struct packed_sample packed = {.object = event->object,
                                   .code = code_index(backlog, sample),
                                   .thread = event->thread->index,
                                   .previous = previous,
                                   .cost = sample->share.cost,
                                   .latency = sample->latency,
                                   .cpu = event->cpu,
                                   .offset = (uint16_t)(place.offset % backlog->line_size)};
    uint32_t index = backlog->samples->len;
    g_array_append_val(backlog->samples, packed);
    if (sample->physical_address)
        g_array_append_val(g_array_set_size(backlog->physical_addresses, index),
                           sample->physical_address);
    return index;
}

static const struct packed_sample *packed_at(const struct backlog *backlog, uint32_t index) {
    return &g_array_index(backlog->samples, struct packed_sample, index);
}

uint32_t backlog_previous(const struct backlog *backlog, uint32_t index) {
    return packed_at(backlog, index)->previous;
}

struct share backlog_share(const struct backlog *backlog, uint32_t index) {
    const struct packed_sample *packed = packed_at(backlog, index);
    const struct code *code = backlog->codes->pdata[packed->code];
    return (struct share){code->counts, code->is_hit, packed->cost};
}

struct c2c_sample backlog_sample(const struct backlog *backlog, uint32_t index, uint64_t line) {
    const struct packed_sample *packed = packed_at(backlog, index);
    const struct code *code = backlog->codes->pdata[packed->code];
    const struct thread *thread = backlog->profile->threads->pdata[packed->thread];
    const GArray *physical = backlog->physical_addresses;
    return (struct c2c_sample){
        .event = {.location = code->location,
                  .instruction = code->instruction,
                  .address = line + packed->offset - place_of(thread, packed->object, 0).offset,
                  .thread = thread,
                  .object = packed->object,
                  .callers = code->callers,
                  .stack_offset = code->stack_offset,
                  .cpu = packed->cpu,
                  .size = code->size,
                  .flags = code->flags,
                  .origin = (uint8_t)code->origin},
        .share = backlog_share(backlog, index),
        .latency = packed->latency,
        .ip = code->ip,
        .physical_address = index < physical->len ? g_array_index(physical, uint64_t, index) : 0};
}
