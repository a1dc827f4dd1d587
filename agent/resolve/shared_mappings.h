/* The writable mappings that other processes may have too. */
#pragma once

#include "agent/process/subject.h"

#define MOST_SHARED_MAPPINGS 1024

struct shared_mapping {
    uint64_t start, end, device, inode, offset;
    uint64_t known_since;
    uint64_t object; /* its id in the recording, or 0 */
    char path[96];   /* the end of it */
};

struct shared_mappings {
    uint64_t seen_change;
    unsigned count, current;
    struct shared_mapping lists[2][MOST_SHARED_MAPPINGS];
};

/* Reads the kernel's list again if the hooks have seen a change. */
void shared_mappings_update(struct shared_mappings *mappings, const struct subject *subject);

/* The mapping that held an address at that time, or NULL. */
struct shared_mapping *shared_mappings_find(struct shared_mappings *mappings, uint64_t address,
                                            uint64_t time);

/* The mapping that holds a place in a file or segment, or NULL. */
const struct shared_mapping *shared_mappings_find_offset(const struct shared_mappings *mappings,
                                                         uint64_t device, uint64_t inode,
                                                         uint64_t offset);
