/* Takes records in memory, and has the real analysis judge them. */
#pragma once

#include "linesman/format.h"

enum answer { ANSWER_FALSE_SHARING, ANSWER_CLEAN, ANSWER_CANNOT_TELL };

struct diagnosis {
    enum answer answer;
    char reason[32];
    bool found; /* false sharing on a line of the planted block */
    bool found_elsewhere;
    double share, expected; /* of what was found in that block */
};

struct recording *recording_new(void);
/* `thread` is the id of the stream's thread, or 0. */
void recording_add(struct recording *recording, uint64_t thread, const struct record *record);
/* Frees the recording. */
struct diagnosis recording_judge(struct recording *recording, uint64_t planted_start,
                                 uint64_t planted_size, bool verbose);
