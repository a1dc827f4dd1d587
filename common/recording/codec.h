/* Turns records into bytes and back. Nothing here allocates. */
#pragma once

#include "linesman/format.h"

#include <string.h>

/* A position in the content of one frame. */
struct cursor {
    uint8_t *at, *end;
    /* Samples and watches are stored as differences from these: the latest that were not 0. */
    uint64_t sample[offsetof(struct sample_record, branches) / sizeof(uint64_t)];
    uint64_t watch[sizeof(struct watch_record) / sizeof(uint64_t)];
};

enum decode_result { DECODE_RECORD, DECODE_END, DECODE_MALFORMED };

/* Returns false, and leaves the cursor alone, if the record does not fit. */
bool record_encode(struct cursor *cursor, const struct record *record);

/* Skips records of unknown types. Byte strings point into the frame. */
enum decode_result record_decode(struct cursor *cursor, struct record *record);

static inline struct bytes bytes_of(const char *text) {
    return (struct bytes){text, strlen(text)};
}
