/* Works out why the kernel refused an event or a ring, and what would change that. */
#pragma once

#include "linesman/basics.h"

#define EXPLANATION_SIZE 400

/* What decides whether this process may sample. */
struct permissions {
    long paranoid;     /* PARANOID_UNKNOWN if the kernel does not say */
    bool filtered;     /* runs under a seccomp filter */
    bool locks_freely; /* has CAP_IPC_LOCK */
    uint64_t locked_memory_limit;
};

#define PARANOID_UNKNOWN (-100)

enum refused_step { REFUSED_EVENT, REFUSED_RING, REFUSED_CONTROL, REFUSED_WATCHPOINT };

void permissions_read(struct permissions *permissions);
/* Asks /proc, since a filter may kill for prctl(). True if that is not mounted. */
bool process_may_be_filtered(void);

void refusal_explain_filter(const char *call, char explanation[EXPLANATION_SIZE]);

void refusal_explain_for(const struct permissions *permissions, enum refused_step step, int error,
                         char explanation[EXPLANATION_SIZE]);
/* As above, for the calling process. */
void refusal_explain(enum refused_step step, int error, char explanation[EXPLANATION_SIZE]);
