#include "analyzer/findings/accesses.h"

#include "analyzer/findings/identity.h"
#include "analyzer/findings/untracked.h"
#include "analyzer/model/data_source.h"
#include "analyzer/model/each.h"

#define OPERATION (ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC)

static void access_free(gpointer data) {
    struct reported_access *access = data;
    g_array_unref(access->frames);
    g_array_unref(access->allocation);
    g_array_unref(access->threads);
    g_ptr_array_unref(access->events);
    g_clear_pointer(&access->paths, g_array_unref);
    g_free(access);
}

static void reported_line_clear(gpointer line) {
    g_ptr_array_unref(((struct reported_line *)line)->accesses);
}

void reported_line_release(gpointer line) {
    g_rc_box_release_full(line, reported_line_clear);
}

/* Touches that are alike in all this get the same names. */
static guint hash_touch(gconstpointer key) {
    const struct touch *touch = key;
    return (guint)hash_combine(hash_combine(hash_bytes(touch->bytes) + touch->event->thread->index,
                                            touch->event->instruction),
                               (uintptr_t)touch->source->object ^ (uintptr_t)touch->event->callers);
}

static gboolean alike(gconstpointer first, gconstpointer second) {
    const struct touch *a = first, *b = second;
    return a->bytes == b->bytes && a->event->thread == b->event->thread &&
           a->event->instruction == b->event->instruction &&
           a->source->object == b->source->object && a->event->callers == b->event->callers &&
           !((a->flags ^ b->flags) & ACCESS_IMPRECISE);
}

/* Keeps the frames as far as the end of the function that holds the user's innermost one. */
static GArray *frames_to_user(struct namer *namer, const struct event *event) {
    GArray *frames = namer_frames(namer, event->instruction, NULL);
    if (frames->len && user_frame(frames)->library) {
        g_array_unref(frames);
        frames = namer_frames(namer, event->instruction, event->callers);
    }
    const struct source_frame *last = user_frame(frames);
    while (last && last->inlined)
        last++;
    g_array_set_size(frames,
                     last ? (guint)(last - (struct source_frame *)(void *)frames->data) + 1 : 0);
    return frames;
}

static GArray *allocation_frames(struct namer *namer, const struct object *object) {
    GArray *frames = namer_frames(namer, 0, object ? object->allocation : NULL);
    if (!frames->len || user_frame(frames)->library)
        return frames;
    for (guint i = frames->len; i-- > 0;) {
        if (g_array_index(frames, struct source_frame, i).library)
            g_array_remove_index(frames, i);
    }
    return frames;
}

/* The agent looks for an untracked block only once its line is suspect. */
static const struct object *untracked_block_of(const struct contention *contention,
                                               const struct touch *touch) {
    EACH_ELEMENT (struct touch, other, contention->line->touches) {
        const struct object *block = other->source->object;
        if (block && block->kind == OBJECT_HEAP && !block->allocation &&
            other->event->thread == touch->event->thread &&
            touch->address - block->start < block->size)
            return block;
    }
    return NULL;
}

/* The agent knows a stack's frames only some of the time. */
static const struct object *object_of(const struct contention *contention,
                                      const struct touch *touch) {
    const struct object *object = touch->source->object;
    if (!object && touch->event->thread->process->busy_sites->len)
        return untracked_block_of(contention, touch);
    if (!object || object->kind != OBJECT_STACK || object->location)
        return object;
    const struct object *frame = NULL;
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct object *other = charge->touch->source->object;
        if (other && other->kind == OBJECT_STACK && other->location &&
            other->thread == object->thread && touch->address - other->start < other->size &&
            (!frame || charge->touch->event->time < touch->event->time))
            frame = other;
    }
    return frame ? frame : object;
}

static struct reported_access *access_new(struct namer *namer, const struct touch *touch,
                                          const struct object *object) {
    struct reported_access *access = g_new0(struct reported_access, 1);
    if ((!object || (object->kind == OBJECT_HEAP && !object->allocation)) &&
        untracked_block_infer(namer, touch, object, &access->inferred_block))
        object = &access->inferred_block;
    access->object = object;
    access->flags = touch->flags & ACCESS_IMPRECISE;
    access->data = name_touch(namer, touch, object);
    access->frames = frames_to_user(namer, touch->event);
    access->allocation = allocation_frames(namer, access->object);
    access->threads = NEW_ARRAY(struct named_thread);
    access->events = g_ptr_array_new();
    return access;
}

/* Accesses with one key read the same in a report. A source line's load and store become one, and
 * so does all that a lock routine does to its lock. */
static char *key_of(const struct reported_access *access, const struct touch *touch) {
    static const struct source_frame nowhere;
    const struct source_frame *frame =
        user_frame(access->frames) ? user_frame(access->frames) : &nowhere;
    bool whole = touch->flags & ACCESS_IN_LOCK_ROUTINE;
    return g_strdup_printf(
        "%lx %p %u %p %s %p %p %u %lx", whole ? 0 : hash_bytes(touch->bytes),
        whole && !access->data.variable ? (const void *)touch->event->thread : NULL, access->flags,
        (void *)access->data.variable, access->data.family, (void *)frame->function,
        (void *)frame->module, frame->line, frame->line ? 0 : frame->address);
}

static void add_memory_sample(struct memory_samples *memory, const struct event_details *details) {
    count_set counts = data_source_classify(details->data_source, true, false);
    memory->count++;
    memory->hitm += (counts & ANY_HITM) != 0;
    memory->peer += (counts & ANY_PEER) != 0;
    memory->timed += details->latency != 0;
    memory->cycles += details->latency;
}

static void add_charge(struct namer *namer, struct reported_access *access,
                       const struct charge *charge) {
    const struct touch *touch = charge->touch;
    access->bytes |= touch->bytes;
    access->written_bytes |= touch->flags & ACCESS_WRITE ? touch->bytes : 0;
    access->offset = first_byte(access->bytes);
    access->size = byte_span(access->bytes);
    access->flags |= touch->flags & OPERATION;
    /* A sample with a borrowed address may have been at other data, by way of other callers. */
    g_ptr_array_add(access->events,
                    (gpointer)(is_hit(touch->event) ? touch->event : touch->source));
    access->time += charge->time;
    access->weight += charge_weight(charge);
    access->samples += touch->weight > 0;
    access->hits += is_hit(touch->event);
    if (touch->event->origin == ORIGIN_MEMORY)
        add_memory_sample(&access->memory, touch->event->details);
    access->borrowed |= touch->weight > 0 && touch->source != touch->event;
    for (guint i = access->threads->len; i-- > 0;) {
        if (g_array_index(access->threads, struct named_thread, i).thread == touch->event->thread)
            return;
    }
    struct named_thread named = {touch->event->thread, name_thread(namer, touch->event->thread)};
    g_array_append_val(access->threads, named);
}

static gint compare_accesses(gconstpointer first, gconstpointer second) {
    const struct reported_access *a = *(void *const *)first, *b = *(void *const *)second;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(b->weight, a->weight);
}

static gpointer place_key(const struct reported_access *access) {
    const struct event *event = access->events->pdata[0];
    return GSIZE_TO_POINTER(hash_combine(hash_combine(0, access->offset), event->thread->index));
}

static bool has_callers(const struct reported_access *access) {
    EACH_POINTER (struct event, event, access->events) {
        if (event->callers)
            return true;
    }
    return false;
}

/* The object is unknown for a moment whenever a block is replaced, and the hits of an overlap test
 * have no callers. Such touches add nothing beside the same access with all of that known. */
static void drop_vaguer_repeats(GPtrArray *accesses) {
    byte_set named_offsets = 0;
    g_autoptr(GHashTable) traced = g_hash_table_new(NULL, NULL);
    EACH_POINTER (struct reported_access, access, accesses) {
        named_offsets |= (byte_set)(access->object != NULL) << access->offset;
        if (has_callers(access))
            g_hash_table_add(traced, place_key(access));
    }
    for (guint i = accesses->len; i-- > 0;) {
        const struct reported_access *access = accesses->pdata[i];
        if ((!access->object && (named_offsets >> access->offset & 1)) ||
            (!access->samples && !has_callers(access) &&
             g_hash_table_contains(traced, place_key(access))))
            g_ptr_array_remove_index(accesses, i);
    }
}

struct reported_line *reported_line_new(struct namer *namer, const struct contention *contention) {
    struct reported_line *line = g_rc_box_new0(struct reported_line);
    const struct touch *first = g_array_index(contention->charges, struct charge, 0).touch;
    line->time = contention->time;
    line->weight = contention->time + contention->expected;
    line->address = first->address - first_byte(first->bytes);
    line->place = contention->line->place;
    line->size = contention->line->size;
    line->accesses = g_ptr_array_new_with_free_func(access_free);
    g_autoptr(GHashTable) by_touch = g_hash_table_new(hash_touch, alike);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        struct reported_access *access = g_hash_table_lookup(by_touch, charge->touch);
        if (!access) {
            struct reported_access *fresh =
                access_new(namer, charge->touch, object_of(contention, charge->touch));
            char *key = key_of(fresh, charge->touch);
            access = g_hash_table_lookup(by_key, key);
            if (access && first_byte(charge->touch->bytes) < access->offset)
                access->data = fresh->data;
            if (access)
                access_free(fresh);
            else
                g_ptr_array_add(line->accesses, access = fresh);
            g_hash_table_insert(by_key, key, access);
            g_hash_table_insert(by_touch, (gpointer)charge->touch, access);
        }
        add_charge(namer, access, charge);
    }
    drop_vaguer_repeats(line->accesses);
    EACH_POINTER (struct reported_access, access, line->accesses)
        access->identity = access_identity(namer, access);

    g_ptr_array_sort(line->accesses, compare_accesses);
    return line;
}

void reported_line_find_paths(struct namer *namer, struct reported_line *line) {
    EACH_POINTER (struct reported_access, access, line->accesses)
        access->paths = paths_of(namer, access->events);
}
