#include "analyzer/findings/latent.h"

#include "analyzer/model/each.h"

#define HEAP_ALIGNMENT 16

/* One thread's use of the same bytes of a heap block. */
struct block_use {
    const struct touch *touch;
    double time;
    uint64_t last_time;
};

static GArray *block_uses_in(const struct line *line, double least_time) {
    GArray *uses = NEW_ARRAY(struct block_use);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        const struct object *block = touch->source->object;
        if (!touch->concurrent || (touch->flags & ACCESS_CANDIDATE) || !block ||
            block->kind != OBJECT_HEAP || !block->allocation)
            continue;
        struct block_use *found = NULL;
        EACH_ELEMENT (struct block_use, use, uses)
            found = use->touch->event->thread == touch->event->thread &&
                            use->touch->bytes == touch->bytes
                        ? use
                        : found;
        if (!found) {
            g_array_append_vals(uses, &(struct block_use){touch, 0, 0}, 1);
            found = &g_array_index(uses, struct block_use, uses->len - 1);
        }
        found->time += touch->weight;
        found->last_time = touch->event->time;
    }
    for (guint i = uses->len; i-- > 0;) {
        if (g_array_index(uses, struct block_use, i).time < least_time)
            g_array_remove_index(uses, i);
    }
    return uses;
}

static bool is_written(const struct line *line, const struct block_use *use) {
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if ((touch->flags & ACCESS_WRITE) && (touch->bytes & use->touch->bytes) &&
            touch->event->thread == use->touch->event->thread &&
            touch->event->time >= use->touch->event->time)
            return true;
    }
    return false;
}

static bool could_collide(const struct block_use *low, const struct block_use *high,
                          uint64_t line_size) {
    const struct touch *a = low->touch, *b = high->touch;
    uint64_t span = b->address + byte_span(b->bytes) - (a->address - a->address % HEAP_ALIGNMENT);
    return a->event->thread != b->event->thread && span <= line_size &&
           !b->source->object->aligned && a->event->time < high->last_time &&
           b->event->time < low->last_time;
}

static struct latent_party party_of(struct namer *namer, const struct block_use *use) {
    const struct touch *touch = use->touch;
    const struct thread *thread = touch->event->thread;
    g_autoptr(GArray) frames = namer_frames(namer, 0, touch->source->object->allocation);
    return (struct latent_party){name_touch(namer, touch, touch->source->object),
                                 {thread, name_thread(namer, thread)},
                                 frames->len ? *user_frame(frames) : (struct source_frame){0}};
}

void latent_find(struct report *report, const struct lines *lines) {
    double least_time = MAX(report->options.least_share, 0.001) * report->totals.cpu_time;
    EACH_POINTER (struct line, line, lines->all) {
        const struct line *next = g_hash_table_lookup(
            lines->by_place, &(struct place){line->place.space, line->place.offset + line->size});
        if (!next)
            continue;
        g_autoptr(GArray) lows = block_uses_in(line, least_time),
                          highs = block_uses_in(next, least_time);
        EACH_ELEMENT (struct block_use, low, lows) {
            EACH_ELEMENT (struct block_use, high, highs) {
                if (!could_collide(low, high, line->size) ||
                    !(is_written(line, low) || is_written(next, high)))
                    continue;
                struct latent found = {
                    {party_of(report->namer, low), party_of(report->namer, high)},
                    high->touch->address - low->touch->address,
                    (low->time + high->time) / report->totals.cpu_time};
                g_array_append_val(report->latent, found);
            }
        }
    }
}
