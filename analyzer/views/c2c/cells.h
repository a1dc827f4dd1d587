/* The kinds of cell that both c2c tables have. */
#pragma once

#include "analyzer/views/c2c/tables.h"

#define MOST_NODES 64
/* perf's totals are sums of the levels, and so leave out a load that has none. */
#define LOAD_LEVELS                                                                                \
    (IN(FILL_BUFFER) | IN(L1) | IN(L2) | IN(LLC) | ANY_HITM | IN(REMOTE_HIT) | IN(LOCAL_DRAM) |    \
     IN(REMOTE_DRAM))
#define STORE_LEVELS (IN(STORE_L1_HIT) | IN(STORE_L1_MISS) | IN(STORE_NO_LEVEL))

/* A list of them ends with one that counts nothing. */
struct count_column {
    struct column column;
    count_set counts;
};

static inline count_set records_of(const struct ranking *ranking) {
    return ranking->has_levels ? LOAD_LEVELS | STORE_LEVELS : IN(RECORDS);
}

struct column share_column(const struct ranking *ranking, enum c2c_sort sort);

void add_absent(struct grid *grid, struct column column);
void add_percentage(struct grid *grid, struct column column, uint64_t part, uint64_t whole);
/* With `whole`, as percentages of it. */
void add_counts(struct grid *grid, const struct ranking *ranking,
                const struct count_column *columns, const struct tally *tally,
                const struct tally *whole);
/* The cells are blank for NULL. */
void add_physical(struct grid *grid, const char *group, const struct physical *physical,
                  bool known);

/* Writes uint32_t as in "0-3,8". They rise, and may repeat. */
void append_ranges(GString *text, const GArray *numbers);
