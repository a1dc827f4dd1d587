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

/* A place in a stream. Set `rest`, or else `path` and `unread`, and leave the others zero. */
struct stream_reader {
    struct bytes rest;
    const char *path; /* of a file that is read into `window`, a part at a time */
    uint64_t offset, unread;
    uint8_t *window;
    size_t window_size;
    uint64_t thread; /* the id in the current frame */
    struct stream_damage damage;
    uint8_t *content;
    struct cursor cursor;
    /* If this is set, records last until the caller frees `spent`, which it must take after each
     * call. That is the content of a frame whose last record has been returned, or NULL. */
    bool leaves_spent;
    uint8_t *spent;
    size_t frame_size, false_starts;
};

/* The record lasts until the next call. Returns false at the end, with the reader's memory freed.
 */
bool stream_next(struct frame_reader *frames, struct stream_reader *stream, struct record *record);
void stream_abandon(struct stream_reader *stream);

struct stream_damage frames_read(struct frame_reader *reader, struct bytes stream,
                                 record_visitor *visit, void *context);
