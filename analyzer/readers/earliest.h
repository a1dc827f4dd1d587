/* A binary heap that merges sequences by time. GLib has none. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

/* A heap is a GArray of these, with the earliest first. */
struct waiting {
    uint64_t time, rank; /* the rank settles ties */
    void *sequence;
};

void earliest_add(GArray *heap, struct waiting waiting);
/* Gives the earliest a new time. */
void earliest_advance(GArray *heap, uint64_t time);
void earliest_remove(GArray *heap);

static inline struct waiting *earliest_of(const GArray *heap) {
    return heap->len ? (struct waiting *)(void *)heap->data : NULL;
}
