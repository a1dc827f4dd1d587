/* One thread's open events, and their ring. */
#pragma once

#include "common/perf/refusal.h"
#include "common/perf/ring.h"

struct tap {
    struct ring ring;
    int owner;                     /* the event that the ring is mapped from */
    int descriptors[MOST_PLANNED]; /* negative where an event is not open */
};

/* Opens and starts a plan, which must outlive the tap. The first event that samples is needed, and
 * so is every clock and counter. The rest are left out if they fail. With a `limit`, the kernel
 * stops after as many samples as the ring holds. Returns 0, or a negative errno and the step that
 * failed. */
int tap_open(struct tap *tap, const struct plan *plan, pid_t tid, uint64_t period, bool limit,
             enum refused_step *step);
/* The ring keeps filling from its owner. */
void tap_close_descriptors(struct tap *tap);
void tap_close(struct tap *tap);

static inline bool tap_is_open(const struct tap *tap) {
    return tap->ring.control;
}

int tap_highest_descriptor(const struct tap *tap);
void tap_set_period(struct tap *tap, uint64_t period);
