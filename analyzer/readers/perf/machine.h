/* Reads the parts of a perf.data's header that describe the machine. */
#pragma once

#include "analyzer/model/profile.h"

/* Ignores other features. */
void machine_add_feature(struct profile *profile, uint64_t feature, struct bytes bytes);

/* A string in the header is its padded length and its bytes. */
static inline bool split_string(struct bytes *from, struct bytes *text) {
    uint32_t size;
    return TAKE(from, size) && bytes_split(from, size, text);
}
