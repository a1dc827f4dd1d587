/* Lets the collectors of several processes watch one line of shared memory at the same moment.
 * One of them posts a notice, a little ahead, in a file of the recording. */
#pragma once

#include "agent/plan/planner.h"
#include "agent/process/output.h"

struct notice {
    uint64_t time; /* when all are to start */
    uint64_t device, inode, offset;
    struct invitation invitation;
    uint64_t checksum; /* a read may overlap a write */
};

/* Fails if there is none yet. */
bool board_read(struct output *output, struct notice *notice);
bool board_post(struct output *output, struct notice notice);
