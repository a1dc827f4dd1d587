#include "analyzer/readers/perf/order.h"

#include "analyzer/readers/earliest.h"

/* Some writers mark no rounds. */
#define MOST_HELD (256 * MIB)
#define LONGEST_RUN (128 * KIB)
#define RUN_OVERHEAD 128

/* Records that came in order, each after its time. */
struct run {
    GString *bytes;
    size_t done;
};

struct order {
    record_handler *handle;
    void *context;
    GArray *heap;
    struct run *open;
    uint64_t runs, held;
    uint64_t last_time, latest_time, safe_time;
};

struct order *order_new(record_handler *handle, void *context) {
    struct order *order = g_new(struct order, 1);
    *order =
        (struct order){handle, context, .heap = g_array_new(FALSE, FALSE, sizeof(struct waiting))};
    return order;
}

static void hand_over(struct order *order, uint64_t until, uint64_t most_held) {
    order->open = NULL;
    for (struct waiting *first;
         (first = earliest_of(order->heap)) && (first->time <= until || order->held > most_held);) {
        struct run *run = first->sequence;
        struct bytes rest = {run->bytes->str + run->done, run->bytes->len - run->done};
        struct perf_record record;
        if (bytes_skip(&rest, sizeof first->time) && perf_record_split(&rest, &record))
            order->handle(order->context, &record);
        run->done = run->bytes->len - rest.size;
        if (rest.size) {
            earliest_advance(order->heap, word_at(rest, 0));
            continue;
        }
        order->held -= run->bytes->len + RUN_OVERHEAD;
        g_string_free(run->bytes, TRUE);
        g_free(run);
        earliest_remove(order->heap);
    }
}

void order_finish(struct order *order) {
    hand_over(order, UINT64_MAX, 0);
    g_array_unref(order->heap);
    g_free(order);
}

void order_add(struct order *order, uint64_t time, const struct perf_record *record) {
    size_t size = sizeof time + record->header.size;
    if (order->held > MOST_HELD)
        hand_over(order, 0, MOST_HELD / 2);
    if (!order->open || time < order->last_time || order->open->bytes->len + size >= LONGEST_RUN) {
        order->open = g_new(struct run, 1);
        *order->open = (struct run){g_string_sized_new(size), 0};
        earliest_add(order->heap, (struct waiting){time, order->runs++, order->open});
        order->held += RUN_OVERHEAD;
    }
    GString *bytes = order->open->bytes;
    char *at = g_string_set_size(bytes, bytes->len + size)->str + bytes->len - size;
    at = mempcpy(mempcpy(at, &time, sizeof time), &record->header, sizeof record->header);
    memcpy(at, record->content.data, record->content.size);
    order->held += size;
    order->last_time = time;
    order->latest_time = MAX(order->latest_time, time);
}

void order_end_round(struct order *order) {
    hand_over(order, order->safe_time, UINT64_MAX);
    order->safe_time = order->latest_time;
}
