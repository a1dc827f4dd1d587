/* The writable mappings that other processes may have too. */
#pragma once

#include "agent/process/subject.h"

struct shared_mapping {
    uint64_t start, end, device, inode, offset;
    uint64_t known_since;
    uint64_t object; /* its id in the recording, or 0 */
    char path[96];   /* the end of it */
};

struct shared_mappings {
    uint64_t seen_change;
    unsigned count, room;
    bool incomplete;             /* some were left out, for lack of memory */
    struct shared_mapping *list; /* in order of address */
};

/* Reads the kernel's list again if the hooks have seen a change. */
void shared_mappings_update(struct shared_mappings *mappings, const struct subject *subject);

void shared_mappings_deinit(struct shared_mappings *mappings);

/* The mapping that held an address at that time, or NULL. */
struct shared_mapping *shared_mappings_find(struct shared_mappings *mappings, uint64_t address,
                                            uint64_t time);

/* The mapping that holds a place in a file or segment, or NULL. */
const struct shared_mapping *shared_mappings_find_offset(const struct shared_mappings *mappings,
                                                         uint64_t device, uint64_t inode,
                                                         uint64_t offset);
