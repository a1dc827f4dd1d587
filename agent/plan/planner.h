/* Decides what to watch next. Nothing in this folder makes a system call, so a simulator can drive
 * it as the collector does. At each tick:
 *
 *     activity_set_thread()                              for every slot
 *     activity_note_sample(), planner_note_access()      for every clock sample
 *     round_note_hit(), planner_note_hit()               for every hit
 *     planner_finish()                                   for every round_is_over()
 *     planner_tick(), then planner_next() until it has no more
 *
 * A line is first searched for other users. One with several, of whom one writes, is then measured
 * again and again. If they keep to different bytes but have not been caught there at once, they get
 * an overlap test. Lines and instructions get rounds in proportion to their sampled time. */
#pragma once

#include "agent/plan/activity.h"
#include "agent/plan/round.h"
#include "agent/plan/targets.h"
#include "agent/process/budget.h"

/* At once, each with threads of its own. */
#define MOST_ROUNDS 8

struct planner {
    struct budget *budget;
    unsigned watchpoints; /* that a thread can have at once */
    uint64_t trap_time;   /* as the collector timed it */
    unsigned rotation;
    /* Whether a round with other processes can be announced now. Right after another, it must be
     * urgent, so that every process gets its turn. */
    enum { JOINT_NONE, JOINT_URGENT, JOINT_ANY } joint_rounds;
    struct targets targets;
    struct activity activity;
};

/* The planner must be all zeros. */
void planner_init(struct planner *planner, struct budget *budget, uint64_t line_size);

void planner_note_access(struct planner *planner, const struct seen_access *access);
/* Also charges the budget. `imprecise` is for a hit that does not show which bytes were used. */
void planner_note_hit(struct planner *planner, const struct round *round, unsigned slot,
                      const struct hit *hit, bool imprecise);

void planner_tick(struct planner *planner, uint64_t now);

/* Plans a round, which must then be given to planner_finish(), whether or not it is run. */
bool planner_next(struct planner *planner, struct round *round);

/* What one process tells the others of a round on a line of shared memory. */
struct invitation {
    uint64_t kind, words;        /* as in struct round */
    uint64_t used_word, written; /* by its own threads */
};

struct invitation planner_invite(struct planner *planner, const struct round *round);
/* As planner_next(), for this process's part in another's round. */
bool planner_join(struct planner *planner, uint64_t line, struct invitation invitation,
                  struct round *round);

/* Charges the collector's own time in arming and closing a round. */
void planner_charge(struct planner *planner, const struct round *round, uint64_t time);
void planner_finish(struct planner *planner, struct round *round);

/* How long the collector may sleep while rounds are open. */
uint64_t planner_round_tick(const struct planner *planner);
