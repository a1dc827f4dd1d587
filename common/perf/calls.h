/* The agent's system calls, beyond those of any dynamically linked program, and which of them a
 * seccomp filter would kill the process for. */
#pragma once

#include "linesman/basics.h"

enum call_group {
    CALLS_USUAL = 1 << 0, /* not tried: unsafe with made-up arguments, or needed for the trial */
    CALLS_TO_BEGIN = 1 << 1,
    CALLS_TO_SAMPLE = 1 << 2,
    /* The agent does without the rest. Service managers' filters commonly kill for them. */
    CALLS_TO_SCHEDULE = 1 << 3,
    CALLS_FOR_OTHER_USERS = 1 << 4,

    CALLS_NEEDED = CALLS_USUAL | CALLS_TO_BEGIN | CALLS_TO_SAMPLE,
    CALLS_ALL = CALLS_NEEDED | CALLS_TO_SCHEDULE | CALLS_FOR_OTHER_USERS,
};

struct call {
    const char *name;
    uint32_t number;
    enum call_group group;
};

/* Ends with one that has no name. */
extern const struct call AGENT_CALLS[];

/* The process has a filter, or is about to, that may kill for a call of these groups. */
void calls_note_filter(unsigned fatal_groups);

/* False also under a filter that was never noted. It needs CALLS_TO_BEGIN. */
bool calls_are_safe(enum call_group group);
