/* Chooses, sorts and names the lines and rows that the c2c tables show. */
#pragma once

#include "analyzer/c2c/tally.h"
#include "analyzer/naming/namer.h"

enum c2c_sort {
    SORT_TOTAL_HITM,
    SORT_LOCAL_HITM,
    SORT_REMOTE_HITM,
    SORT_PEER,
    SORT_LLC,
    SORT_COST,
    SORT_COUNT,
    SORT_BEST = SORT_COUNT
};

struct sort_kind {
    const char *option, *title;
    count_set counts; /* none for SORT_COST */
};

extern const struct sort_kind SORT_KINDS[SORT_COUNT];

/* What a sort would list. */
struct sort_coverage {
    uint64_t samples; /* or cost, for SORT_COST */
    uint64_t listed_cost;
    uint64_t missed_cost; /* of the costliest shared, written line that it would not */
};

struct ranking {
    struct c2c_tally *tally;
    struct namer *namer;
    enum c2c_sort sort;
    const char *sort_title;
    char *note; /* why it is that sort, or why there is nothing to show; may be NULL */
    bool has_levels, has_hitm, has_stores; /* whether the source can measure them */
    bool has_accesses;                     /* it tells loads from stores */
    uint64_t total;                        /* of what is sorted on */
    unsigned shared_count;
    struct tally shared;
    struct sort_coverage coverage[SORT_COUNT];
    GArray *lines; /* see ranking_line() */
};

/* Takes the best sort that has data instead of one that has none. Without `show_all`, lines with
 * less than a thousandth of the total are left out. */
struct ranking *ranking_new(struct c2c_tally *tally, struct namer *namer, enum c2c_sort wanted,
                            bool show_all);
void ranking_free(struct ranking *ranking);

bool sort_has_data(const struct ranking *ranking, enum c2c_sort sort);
uint64_t sort_value(enum c2c_sort sort, const struct tally *tally);

const struct c2c_line *ranking_line(const struct ranking *ranking, guint index);
/* A line's rows, by offset. */
GPtrArray *ranking_rows(const struct ranking *ranking, const struct c2c_line *line);
/* The variable, or else the kind of memory, or else "". */
const char *ranking_variable(const struct ranking *ranking, const struct c2c_row *row);
