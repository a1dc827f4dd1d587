/* Reads the records of one stream, and passes over what is damaged. */
#pragma once

#include "common/recording/codec.h"

#include <glib.h>

struct frame_reader;

struct frame_reader *frame_reader_new(void);
void frame_reader_free(struct frame_reader *reader);

/* `thread` is the id in the record's frame. Returning false stops the reading. */
typedef bool record_visitor(void *context, uint64_t thread, const struct record *record);

struct stream_damage {
    uint64_t skipped_bytes;
    bool cut_short;         /* the last frame is incomplete */
    uint64_t newer_version; /* a format that this build cannot read, or 0 */
};

struct stream_damage frames_read(struct frame_reader *reader, struct bytes stream,
                                 record_visitor *visit, void *context);
