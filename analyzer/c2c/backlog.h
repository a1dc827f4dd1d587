/* Keeps samples in 32 bytes each, chained by line, until they are counted into rows. */
#pragma once

#include "analyzer/model/data_source.h"
#include "analyzer/model/profile.h"

/* What one event adds. */
struct share {
    count_set counts;
    bool is_hit;
    uint32_t cost;
};

/* All that the rows take from an event. */
struct c2c_sample {
    struct event event; /* without details; the backlog also drops its times and weight */
    struct share share;
    uint32_t latency;
    uint64_t ip, physical_address;
};

struct backlog *backlog_new(const struct profile *profile, uint64_t line_size);
void backlog_free(struct backlog *backlog);

/* Returns the sample's index. `previous` is that of the one before it on its line, if any. */
uint32_t backlog_add(struct backlog *backlog, const struct c2c_sample *sample, uint32_t previous);
uint32_t backlog_previous(const struct backlog *backlog, uint32_t index);

struct share backlog_share(const struct backlog *backlog, uint32_t index);
/* `line` is the offset of its line's place. */
struct c2c_sample backlog_sample(const struct backlog *backlog, uint32_t index, uint64_t line);
