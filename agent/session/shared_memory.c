/* Tells the collector where shared mappings come and go. */
#include "agent/session/state.h"

static void widen(struct address_span *span, uint64_t start, uint64_t end) {
    for (uint64_t low = span->low; !low || start < low;) {
        if (atomic_compare_exchange_weak(&span->low, &low, start))
            break;
    }
    for (uint64_t high = span->high; end > high;) {
        if (atomic_compare_exchange_weak(&span->high, &high, end))
            break;
    }
}

void session_note_shared_mapping(uint64_t start, uint64_t size) {
    if (!session.active)
        return;
    widen(&subject.shared, start, start + size);
    widen(&subject.newly_shared, start, start + size);
    subject.mappings_changed = time_now();
    /* The caller may be an allocator. Starting a thread would call it, if it comes before the
     * hooks, and takes a lock of the loader's, whose holder in another thread may be waiting for
     * it. */
    if (subject.sees_heap && session.live_threads == 1)
        session_need_collector();
}

bool session_note_unmapping(uint64_t start, uint64_t size) {
    bool near_shared =
        session.active && start < subject.shared.high && start + size > subject.shared.low;
    if (!near_shared)
        return false;
    uint64_t number = ++subject.unmapping_count;
    struct unmapping *entry = &subject.unmappings[number % MOST_UNMAPPINGS];
    entry->start = start;
    entry->end = start + size;
    entry->number = number;
    subject.mappings_changed = time_now();
    return true;
}
