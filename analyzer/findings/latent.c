#include "analyzer/findings/latent.h"

#include "analyzer/model/each.h"

#define HEAP_ALIGNMENT 16

/* One thread's use of the same bytes of a heap block. */
struct habit {
    const struct touch *touch;
    double time;
    uint64_t last_time;
};

static GArray *habits_in(const struct line *line, double least_time) {
    GArray *habits = NEW_ARRAY(struct habit);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        const struct object *block = touch->source->object;
        if (!touch->accompanied || (touch->flags & ACCESS_CANDIDATE) || !block ||
            block->kind != OBJECT_HEAP)
            continue;
        struct habit *found = NULL;
        EACH_ELEMENT (struct habit, habit, habits)
            found = habit->touch->event->thread == touch->event->thread &&
                            habit->touch->bytes == touch->bytes
                        ? habit
                        : found;
        if (!found) {
            g_array_append_vals(habits, &(struct habit){touch, 0, 0}, 1);
            found = &g_array_index(habits, struct habit, habits->len - 1);
        }
        found->time += touch->weight;
        found->last_time = touch->event->time;
    }
    for (guint i = habits->len; i-- > 0;) {
        if (g_array_index(habits, struct habit, i).time < least_time)
            g_array_remove_index(habits, i);
    }
    return habits;
}

static bool is_written(const struct line *line, const struct habit *habit) {
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if ((touch->flags & ACCESS_WRITE) && (touch->bytes & habit->touch->bytes) &&
            touch->event->thread == habit->touch->event->thread &&
            touch->event->time >= habit->touch->event->time)
            return true;
    }
    return false;
}

static bool could_collide(const struct habit *low, const struct habit *high, uint64_t line_size) {
    const struct touch *a = low->touch, *b = high->touch;
    uint64_t span = b->address + byte_span(b->bytes) - (a->address - a->address % HEAP_ALIGNMENT);
    return a->event->thread != b->event->thread && span <= line_size &&
           !b->source->object->aligned && a->event->time < high->last_time &&
           b->event->time < low->last_time;
}

static struct latent_party party_of(struct namer *namer, const struct habit *habit) {
    const struct touch *touch = habit->touch;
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
        g_autoptr(GArray) lows = habits_in(line, least_time), highs = habits_in(next, least_time);
        EACH_ELEMENT (struct habit, low, lows) {
            EACH_ELEMENT (struct habit, high, highs) {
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
