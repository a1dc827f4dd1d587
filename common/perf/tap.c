#include "common/perf/tap.h"

#include <errno.h>
#include <unistd.h>

static int join_ring(struct tap *tap, int descriptor, enum refused_step *step) {
    *step = tap_is_open(tap) ? REFUSED_CONTROL : REFUSED_RING;
    if (tap_is_open(tap))
        return event_share_ring(descriptor, tap->owner) ? 0 : -errno;
    tap->owner = descriptor;
    return ring_map(&tap->ring, descriptor);
}

static int open_planned(struct tap *tap, const struct planned_event *event, pid_t tid,
                        enum refused_step *step) {
    struct perf_event_attr attributes = event->attributes;
    if (event->role == ROLE_CLOCK)
        attributes.sample_period = tap->ring.period;
    int leader = event->leader == NO_LEADER ? -1 : tap->descriptors[event->leader];
    *step = REFUSED_EVENT;
    int descriptor =
        event->leader != NO_LEADER && leader < 0 ? leader : event_open(&attributes, tid, leader);
    int error = descriptor >= 0 && attributes.sample_period ? join_ring(tap, descriptor, step) : 0;
    if (error)
        close(descriptor);
    return error ? error : descriptor;
}

int tap_open(struct tap *tap, const struct plan *plan, pid_t tid, uint64_t period, bool limit,
             enum refused_step *step) {
    *tap = (struct tap){.ring = {.period = period, .plan = plan}};
    memset(tap->descriptors, -1, sizeof tap->descriptors);
    int error = 0;
    for (unsigned i = 0; i < plan->count && !error; i++) {
        const struct planned_event *event = &plan->events[i];
        int descriptor = tap->descriptors[i] = open_planned(tap, event, tid, step);
        if (descriptor >= 0 && plan->count > 1)
            tap->ring.ids[i] = event_id(descriptor);
        if (descriptor < 0 && (event->role <= ROLE_COUNTER || !tap_is_open(tap)))
            error = descriptor;
    }
    for (unsigned i = 0; i < plan->count && !error; i++) {
        const struct planned_event *event = &plan->events[i];
        /* Only an event that samples takes a limit, and it need not be its group's leader. */
        bool limited = limit && (event->role == ROLE_CLOCK || event->attributes.sample_period);
        *step = REFUSED_CONTROL;
        if ((limited || event->leader == NO_LEADER) && tap->descriptors[i] >= 0 &&
            !event_start(tap->descriptors[i], limited ? ring_capacity(&tap->ring) : 0))
            error = -errno;
    }
    if (error)
        tap_close(tap);
    return error;
}

void tap_close_descriptors(struct tap *tap) {
    for (unsigned i = tap->ring.plan ? tap->ring.plan->count : 0; i-- > 0;) {
        if (tap->descriptors[i] >= 0)
            close(tap->descriptors[i]);
        tap->descriptors[i] = -1;
    }
}

void tap_close(struct tap *tap) {
    ring_unmap(&tap->ring);
    tap_close_descriptors(tap);
}

int tap_highest_descriptor(const struct tap *tap) {
    int highest = -1;
    for (unsigned i = 0; i < tap->ring.plan->count; i++)
        highest = MAX(highest, tap->descriptors[i]);
    return highest;
}

void tap_set_period(struct tap *tap, uint64_t period) {
    for (unsigned i = 0; i < tap->ring.plan->count; i++) {
        if (tap->ring.plan->events[i].role == ROLE_CLOCK &&
            event_set_period(tap->descriptors[i], period))
            tap->ring.period = period;
    }
}
