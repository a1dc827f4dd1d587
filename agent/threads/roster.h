/* The collector's view of the host's threads: who has a clock event and a ring, and their streams.
 */
#pragma once

#include "agent/maps/host_threads.h"
#include "agent/resolve/address_map.h"
#include "agent/threads/readings.h"

struct tracee {
    uint32_t id; /* 0 while the slot has no thread */
    pid_t tid;
    struct tap tap;
    struct readings readings;
    uint64_t last_active, cpu_time, missed_time;
    unsigned evictions;
    uint64_t
        cut_off; /* the time that a change of period left out, for the next sample to stand for */
    uint64_t function, function_size, function_stores; /* see struct thread_record */
    struct scheduled {
        uint64_t time, cpu_time, queue_time;
    } scheduled; /* as the scheduler last said */
    struct switching {
        uint64_t switches, blocks;
    } at_sample; /* its counts at its previous clock sample */
    uint64_t switches_at_tick;
    bool switches_often; /* too often for its switches to be recorded */
    bool watched;        /* in a round, so it must keep its ring */
    bool sampled, ended;
    bool lacks_hardware; /* some of its events were left out */
    bool described;      /* the thread map is up to date */
    char name[THREAD_NAME_SIZE];
    struct stream stream;
};

struct roster {
    struct subject *subject;
    struct output *output;
    struct address_map *map;
    struct plan plan;
    /* Where threads far outnumber CPUs, the collector waits too long for one to set up rounds. The
     * threads from this many on get a clock that records their switches too, so that their samples
     * alone can show an overlap. */
    unsigned crowd;
    struct plan crowd_plan;
    unsigned end, rings, next_to_poll;
    /* The threads that were ever sampled, and those that went without some hardware event. */
    struct shortfall {
        unsigned sampled, lacking, told;
        int error;
        enum refused_step step;
    } shortfall;
    unsigned admitted;                   /* since the last tick */
    bool closing;                        /* no more rings are to be opened */
    struct tracee tracees[MOST_THREADS]; /* by slot */
};

/* Call it once the plan is complete. */
void roster_plan_for_crowds(struct roster *roster);

/* Whether the thread has been preempted since the last call, and has neither blocked nor yielded.
 */
bool roster_was_only_preempted(struct roster *roster, struct tracee *tracee);

/* Takes in new threads. Returns false when it has had enough for this tick. */
bool roster_admit(struct roster *roster);

/* Notes which threads have ended, and moves rings from idle threads to busy ones. */
void roster_tick(struct roster *roster, uint64_t now);

/* Gives the clocks the budget's period. Drain the rings first, since samples do not hold their own.
 */
void roster_adjust_clocks(struct roster *roster);

/* Frees the slots of the threads that had ended by the last tick. Drain their rings first. */
void roster_reap(struct roster *roster);

void roster_add_record(struct roster *roster, struct tracee *tracee, const struct record *record);

/* Writes out the thread map and every thread's stream. */
void roster_flush(struct roster *roster);

void roster_deinit(struct roster *roster);
