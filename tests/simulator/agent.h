/* The state of the simulated collector. Its planner and its budget are the real ones. */
#pragma once

#include "agent/plan/planner.h"
#include "tests/simulator/machine.h"
#include "tests/simulator/recording.h"

#define MODULE_ID 1

/* A thread's slot is its task's index, and its id is 1 more. */
struct followed_thread {
    uint64_t polled_cpu_time, evictions, last_active, cut_off;
    uint64_t function;
    uint64_t blocks; /* as far as its ring has been read */
    struct switches at_sample;
    uint64_t switches_at_tick;
    bool sampled, watched, records_switches, switches_often;
    struct {
        uint64_t time, cpu_time, queue_time;
    } scheduled; /* when the scheduler was last asked */
};

struct running_round {
    bool open;
    uint64_t due_time; /* when it is to be armed */
    unsigned tries;
    struct round plan;
    uint64_t cpu_times[ROUND_THREADS], blocks[ROUND_THREADS]; /* at the start */
};

struct agent {
    struct machine *machine;
    struct recording *recording;
    bool verbose, all_rings, host_sets_affinity;
    uint64_t cpu_time;
    unsigned rings, next_to_poll;
    struct followed_thread threads[MOST_PROGRAM_THREADS];
    struct running_round rounds[MOST_ROUNDS];
    struct settings settings;
    struct budget budget;
    struct planner planner;
};

/* The program runs on while the collector works. */
static inline void agent_spend(struct agent *agent, double time) {
    agent->cpu_time += (uint64_t)time;
    machine_run(agent->machine, agent->machine->now + (uint64_t)time);
}

static inline void agent_make_calls(struct agent *agent, unsigned count) {
    agent_spend(agent, count * agent->machine->hardware->call_time);
}

static inline uint64_t agent_read_cpu_time(struct agent *agent, unsigned slot) {
    agent_spend(agent, MICROSECOND / 2.0);
    return machine_cpu_time(agent->machine, &agent->machine->tasks[slot]);
}
