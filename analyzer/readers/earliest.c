#include "analyzer/readers/earliest.h"

static bool precedes(const struct waiting *a, const struct waiting *b) {
    return ((unsigned __int128)a->time << 64 | a->rank) <
           ((unsigned __int128)b->time << 64 | b->rank);
}

void earliest_add(GArray *heap, struct waiting waiting) {
    guint place = heap->len;
    struct waiting *all = earliest_of(g_array_append_val(heap, waiting));
    for (; place > 0 && precedes(&waiting, &all[(place - 1) / 2]); place = (place - 1) / 2)
        all[place] = all[(place - 1) / 2];
    all[place] = waiting;
}

static void sink_from_top(GArray *heap, struct waiting waiting) {
    struct waiting *all = earliest_of(heap);
    guint place = 0;
    for (guint child; (child = 2 * place + 1) < heap->len; place = child) {
        child += child + 1 < heap->len && precedes(&all[child + 1], &all[child]);
        if (!precedes(&all[child], &waiting))
            break;
        all[place] = all[child];
    }
    all[place] = waiting;
}

void earliest_advance(GArray *heap, uint64_t time) {
    struct waiting first = *earliest_of(heap);
    first.time = time;
    sink_from_top(heap, first);
}

void earliest_remove(GArray *heap) {
    struct waiting last = g_array_index(heap, struct waiting, heap->len - 1);
    if (g_array_set_size(heap, heap->len - 1)->len)
        sink_from_top(heap, last);
}
