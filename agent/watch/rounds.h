/* A round watches one target from several threads at once, for a tick or a few.
 * The kernel stops each watchpoint after a few hits, so a round has a bounded cost. */
#pragma once

#include "agent/threads/roster.h"
#include "agent/watch/targets.h"

#define ROUND_THREADS 8
#define ROUND_HITS 12

struct watcher {
    struct tracee *tracee;
    word_set words;
    unsigned event_count;
    int events[MOST_WATCHPOINTS];
    struct routes routes;
};

struct rounds {
    struct roster *roster;
    struct functions *functions;
    struct targets targets;
    bool possible;
    uint64_t trap_time;
    struct budget *budget;
    unsigned next_slot;

    struct target target; /* of the current or last round, as it was at the start */
    uint64_t start_time;
    uint64_t joint_time; /* when all processes start it; 0 if it is this one's alone */
    bool waiting;        /* for that time */
    bool for_paths;      /* it finds the ways to the line, and has no part in the verdict */
    uint64_t armed_time;
    uint64_t last_notice;
    unsigned hits, watcher_count;
    const struct tracee *last_hitter;
    bool hit_by_several;
    struct watcher watchers[ROUND_THREADS];
};

void rounds_init(struct rounds *rounds, struct roster *roster, struct functions *functions);
/* What the current round has seen of a thread's way to the line, or NULL. */
struct routes *rounds_routes_of(struct rounds *rounds, const struct tracee *tracee);

void rounds_charge_hit(struct rounds *rounds, const struct tracee *tracee);

/* Call it last before sleeping, so that the collector does not hold a watched thread's CPU. */
void round_open(struct rounds *rounds, uint64_t now);
/* Starts a round that was waiting for its joint time. */
void round_start(struct rounds *rounds);

/* A line that is used only now and then takes several ticks to show anything. */
bool round_is_over(const struct rounds *rounds, uint64_t now);
void round_close(struct rounds *rounds);
