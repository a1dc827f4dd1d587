#include "common/perf/tap.h"

#include <errno.h>
#include <unistd.h>

static int map_or_join(struct ring *ring, int *owner, int descriptor, enum refused_step *step) {
    *step = ring->control ? REFUSED_CONTROL : REFUSED_RING;
    if (ring->control)
        return event_share_ring(descriptor, *owner) ? 0 : -errno;
    *owner = descriptor;
    return ring_map(ring, descriptor);
}

static int join_ring(struct tap *tap, int descriptor, enum refused_step *step) {
    int error = map_or_join(&tap->ring, &tap->owner, descriptor, step);
    return error == -EINVAL && tap_is_open(tap)
               ? map_or_join(&tap->second, &tap->second_owner, descriptor, step)
               : error;
}

static int map_area(struct tap *tap, const struct planned_event *event, int descriptor,
                    enum refused_step *step) {
    *step = REFUSED_RING;
    if (!tap_is_open(tap) || tap->second.control)
        return -EBUSY;
    tap->second_owner = descriptor;
    int error = ring_map(&tap->second, descriptor);
    if (!error && (error = spe_area_map(&tap->second.area, tap->second.control, descriptor, event)))
        ring_unmap(&tap->second);
    return error;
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
    if (descriptor < 0 || !attributes.sample_period)
        return descriptor;
    int error = event->role == ROLE_SPE ? map_area(tap, event, descriptor, step)
                                        : join_ring(tap, descriptor, step);
    if (error)
        close(descriptor);
    return error ? error : descriptor;
}

int tap_open(struct tap *tap, const struct plan *plan, pid_t tid, uint64_t period, bool limit,
             enum refused_step *step) {
    *tap = (struct tap){.ring = {.period = period, .plan = plan},
                        .second = {.period = period, .plan = plan},
                        .placeholder = -1,
                        .tid = tid};
    memset(tap->descriptors, -1, sizeof tap->descriptors);
    int error = 0;
    for (unsigned i = 0; i < plan->count && !error; i++) {
        const struct planned_event *event = &plan->events[i];
        int descriptor = tap->descriptors[i] = open_planned(tap, event, tid, step);
        if (descriptor >= 0 && plan->count > 1)
            tap->ring.ids[i] = tap->second.ids[i] = event_id(descriptor);
        if (descriptor < 0 && (event->role <= ROLE_COUNTER || !tap_is_open(tap)))
            error = descriptor;
        else if (descriptor < 0 && !tap->left_out_error) {
            tap->left_out_error = -descriptor;
            tap->left_out_step = *step;
        }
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
    if (tap->ring.plan && tap->placeholder >= 0)
        close(tap->placeholder);
    tap->placeholder = -1;
}

void tap_close(struct tap *tap) {
    ring_unmap(&tap->second);
    ring_unmap(&tap->ring);
    tap_close_descriptors(tap);
}

/* A breakpoint cannot own the ring, which would keep it armed. */
static int open_second_ring(struct tap *tap) {
    struct perf_event_attr nothing = event_basics();
    nothing.type = PERF_TYPE_SOFTWARE;
    nothing.config = PERF_COUNT_SW_DUMMY;
    int descriptor = event_open(&nothing, tap->tid, -1);
    if (descriptor < 0)
        return descriptor;
    int error = ring_map(&tap->second, descriptor);
    if (error)
        close(descriptor);
    else
        tap->second_owner = tap->placeholder = descriptor;
    return error;
}

/* A clock in a group with hardware counters has their context, and breakpoints have the other. */
int tap_add_breakpoint(struct tap *tap, int breakpoint) {
    if (event_share_ring(breakpoint, tap->owner))
        return 0;
    int error = errno != EINVAL ? -errno : tap->second.control ? 0 : open_second_ring(tap);
    return error || event_share_ring(breakpoint, tap->second_owner) ? error : -errno;
}

void tap_flush(struct tap *tap) {
    if (tap->second.area.data && event_stop(tap->second_owner))
        event_start(tap->second_owner, 0);
}

bool tap_has_data(const struct tap *tap) {
    return ring_has_data(&tap->ring) || ring_has_data(&tap->second);
}

bool tap_take(struct tap *tap, struct raw_sample *sample, uint64_t *lost) {
    if (!tap->second.control)
        return ring_take(&tap->ring, sample, lost);
    for (bool taken = false; !taken;) {
        uint64_t first = ring_next_time(&tap->ring), second = ring_next_time(&tap->second);
        if (MIN(first, second) == UINT64_MAX)
            return false;
        taken = ring_step(first <= second ? &tap->ring : &tap->second, sample, lost);
    }
    /* A sample can arrive in one ring while the other is looked at, and SPE's can come late. */
    sample->perf.time = tap->latest_time = MAX(sample->perf.time, tap->latest_time);
    return true;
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
            tap->ring.period = tap->second.period = period;
    }
}
