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
    uint64_t seen_change, seen_unmappings;
    uint64_t first_reading, reading_time; /* when it was, and the CPU time of all since */
    bool overdue;                         /* a reading has been put off */
    unsigned unplaced_samples;            /* that meanwhile may have been in a new mapping */
    unsigned count, room;
    bool incomplete;             /* some were left out, for lack of memory or time */
    struct shared_mapping *list; /* in order of address */
};

/* Reads the kernel's list again if the hooks have seen a change. With tens of thousands of mappings
 * that takes long, so it may be put off. What was unmapped is dropped all the same. */
void shared_mappings_update(struct shared_mappings *mappings, struct subject *subject);

/* Takes a sampled address that is in no known object. */
void shared_mappings_note_stray(struct shared_mappings *mappings, const struct subject *subject,
                                uint64_t address);

void shared_mappings_deinit(struct shared_mappings *mappings);

/* The mapping that held an address at that time, or NULL. */
struct shared_mapping *shared_mappings_find(struct shared_mappings *mappings, uint64_t address,
                                            uint64_t time);

/* The mapping that holds a place in a file or segment, or NULL. */
const struct shared_mapping *shared_mappings_find_offset(const struct shared_mappings *mappings,
                                                         uint64_t device, uint64_t inode,
                                                         uint64_t offset);
