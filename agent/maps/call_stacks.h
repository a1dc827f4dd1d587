/* Walks call stacks, and gives each distinct one an id. Safe in any thread, without locks once the
 * code has been seen. */
#pragma once

#include "agent/maps/modules.h"
#include "linesman/format.h"

#define STACK_ID_BITS 21

struct frame {
    uint64_t pc, stack, frame;
    uint64_t link; /* the link register, which only a sample's innermost frame has; else 0 */
};

/* The stack memory that a walk may read: the real thing, or a sample's copy of it. */
struct stack_window {
    uint64_t low, high;
    const char *bytes; /* what lies at `low` */
};

struct walk {
    unsigned depth;
    bool by_frame_register; /* some frame may be of another size next time */
    bool interrupted;       /* the unwinder was busy, so another walk may get further */
    uint64_t return_addresses[STACK_MAX_FRAMES], locations[STACK_MAX_FRAMES];
    uint64_t slots[STACK_MAX_FRAMES]; /* where each return address was found */
};

bool call_stacks_init(void);

/* How to leave the frame that is at `pc`. For a return address, ask about the byte before it. */
struct frame_rule call_stacks_rule(uint64_t pc, enum asker asker);
void call_stacks_forget_rules(void);
unsigned call_stacks_count_rules(void); /* that have been learned */

/* Moves `frame` to its caller's, and says in `slot` where the return address lay. */
bool frame_step(struct frame *frame, struct frame_rule rule, const struct stack_window *window,
                uint64_t *slot);

/* Collects `frame`, whose pc is a return address, and its callers. */
void call_stacks_walk(struct frame frame, const struct stack_window *window, enum asker asker,
                      struct walk *walk);

/* The id of a walk, less the agent's own frames; 0 if it is empty or the table is full. */
uint32_t call_stacks_intern(const struct walk *walk);
const uint64_t *call_stacks_get(uint32_t id, unsigned *depth);
