/* Runs the planner's rounds: opens, starts and closes their breakpoints, and records them. */
#pragma once

#include "agent/plan/planner.h"
#include "agent/threads/roster.h"
#include "agent/watch/routes.h"

enum round_state {
    ROUND_UNUSED,
    ROUND_WAITING, /* for its time to start */
    ROUND_RUNNING,
};

/* One thread's part in a round. */
struct watch {
    struct open_round *round;
    struct watcher *watcher;
    struct tracee *tracee;        /* NULL once its part is over */
    int events[MOST_WATCHPOINTS]; /* as many as the watcher has breakpoints */
    uint64_t cpu_time, waits;     /* at the start */
    struct routes routes;
};

struct open_round {
    enum round_state state;
    uint64_t due_time;
    unsigned tries;      /* at starting it */
    uint64_t armed_time; /* when only each thread's last breakpoint had yet to start */
    struct round plan;
    struct watch watches[ROUND_THREADS];
};

struct rounds {
    struct roster *roster;
    struct functions *functions;
    bool possible;
    uint64_t start_time, last_notice;
    struct planner planner;
    struct open_round open[MOST_ROUNDS];
    struct last_hit last_hits[MOST_THREADS]; /* by slot */
};

void rounds_init(struct rounds *rounds, struct roster *roster, struct functions *functions);

/* Call it before the rings are drained. */
void rounds_follow_threads(struct rounds *rounds, uint64_t now);

/* The round that a thread was in at that time, if it is still open; or NULL. */
struct watch *rounds_watch_of(struct rounds *rounds, const struct tracee *tracee, uint64_t time);

/* Closes those that are over, or all. */
void rounds_close(struct rounds *rounds, uint64_t now, bool all);
/* Call it last before sleeping, so that the collector does not hold a watched thread's CPU. */
void rounds_open(struct rounds *rounds, uint64_t now);

/* When the next round that is waiting is to start, or 0. */
uint64_t rounds_due_time(const struct rounds *rounds);
void rounds_start_due(struct rounds *rounds, uint64_t now);
/* The longest that the collector may sleep for the rounds' sake. */
uint64_t rounds_tick_length(const struct rounds *rounds, uint64_t now, bool sampling);
