/* One thread's open events, and their rings. Before Linux 6.2 a thread has one context for software
 * events and one for hardware events, and a ring takes the events of only one. So whatever the
 * first ring refuses gets a second. SPE always does, since an AUX area goes with a ring. */
#pragma once

#include "common/perf/refusal.h"
#include "common/perf/ring.h"

struct tap {
    struct ring ring, second;
    int owner, second_owner;       /* the events that they are mapped from */
    int descriptors[MOST_PLANNED]; /* negative where an event is not open */
    int placeholder;               /* owns the second ring if only breakpoints need one */
    pid_t tid;
    /* Why the first event that was left out failed. The errno is 0 if none was. */
    int left_out_error;
    enum refused_step left_out_step;
    uint64_t latest_time;
};

/* Opens and starts a plan, which must outlive the tap. The first event that samples is needed, and
 * so is every clock and counter. The rest are left out if they fail. With a `limit`, the kernel
 * stops after as many samples as the ring holds. Returns 0, or a negative errno and the step that
 * failed. */
int tap_open(struct tap *tap, const struct plan *plan, pid_t tid, uint64_t period, bool limit,
             enum refused_step *step);
/* The rings keep filling from their owners. */
void tap_close_descriptors(struct tap *tap);
void tap_close(struct tap *tap);

static inline bool tap_is_open(const struct tap *tap) {
    return tap->ring.control;
}

/* Sends a breakpoint's hits to one of the rings. Returns 0 or a negative errno. */
int tap_add_breakpoint(struct tap *tap, int breakpoint);

/* SPE's records appear only when it stops, so this stops it for a moment. That also revives it if
 * the kernel had found its area full. */
void tap_flush(struct tap *tap);
bool tap_has_data(const struct tap *tap);
/* As ring_take(), from all of its rings in order of time. */
bool tap_take(struct tap *tap, struct raw_sample *sample, uint64_t *lost);

int tap_highest_descriptor(const struct tap *tap);
void tap_set_period(struct tap *tap, uint64_t period);
