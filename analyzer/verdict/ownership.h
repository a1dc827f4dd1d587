/* Who uses which bytes of one line, and how often. It says nothing of cost.
 *
 * In each observation, every use is compared with each rival thread, which is one that conflicts
 * with it somewhere in the line. A rival that conflicts on the same bytes is a partner, and shares
 * them truly. One that was watched on those bytes and stays off them, or only looks now and then,
 * is a neighbour. The votes of all observations are then pooled by offset, whatever the thread. */
#pragma once

#include "analyzer/evidence/observation.h"
#include "analyzer/evidence/threads.h"
#include "analyzer/evidence/timing.h"
#include "analyzer/verdict/sharing.h"

/* How busy an access and its rivals were in one observation, in accesses a second. */
struct rates_seen {
    uint64_t time;
    double own, rival; /* the latter is the mean of those that would have been seen */
    double surest;     /* see struct word_rates; 0 if the rates are not from a round */
    bool guessed; /* a thread had too few hits for a rate, and was taken to come all the time */
};

/* The reads, or the writes, that start at one offset. */
struct line_access {
    byte_set bytes;
    byte_set met;                     /* see struct use */
    byte_set involved[SHARING_KINDS]; /* the bytes of its neighbours and of its partners */
    const struct site *site;
    uint16_t flags;
    double votes[SHARING_KINDS];
    double parts[SHARING_KINDS]; /* of its rivals' traffic; all 0 if none was seen */
    GArray *rates;               /* struct rates_seen, in order of time */
};

struct line_user {
    const struct thread *thread;
    unsigned samples;
    uint64_t first_sample, last_sample;
    unsigned main_word, main_written_word;
    bool writes;
};

struct ownership {
    GArray *accesses, *users;
    unsigned writers;
    bool watched; /* the votes come from rounds, and not from samples */

    struct timing timing;
};

struct ownership *ownership_find(const struct line *line, GArray *observations,
                                 const struct threads *threads);
void ownership_free(struct ownership *ownership);

/* The access that speaks for a touch: its own, or one of the same site. NULL if there is none. */
const struct line_access *ownership_access_for(const struct ownership *ownership,
                                               const struct touch *touch);
bool ownership_has_votes(const struct ownership *ownership, enum sharing kind);
/* The bytes that share the line in that way, as the ones that pay or as the other party. */
byte_set ownership_involved(const struct ownership *ownership, enum sharing kind);
