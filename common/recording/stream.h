/* Writes records as independent, checksummed zstd frames. The caller supplies all memory. */
#pragma once

#include "common/recording/codec.h"

#include <sys/types.h>

/* Collects the content of one file's next frame. */
struct stream {
    char file[32];
    uint64_t thread;
    uint8_t *buffer;
    size_t capacity;
    struct cursor cursor;
    unsigned records;
    bool has_file; /* left for the caller to fill */
};

struct compressor;

size_t compressor_size(void);
/* `memory` holds compressor_size() bytes. Returns NULL if zstd cannot work in them. */
struct compressor *compressor_init(void *memory);

void stream_init(struct stream *stream, const char *file, uint64_t thread, void *buffer,
                 size_t capacity);

/* Returns false if the stream must be flushed first. */
bool stream_add(struct stream *stream, const struct record *record);

void stream_clear(struct stream *stream);

/* The most that flushing now would write. */
size_t stream_largest_size(const struct stream *stream);

/* Moves the collected records to the end of the stream's file in `directory`. Returns the bytes
 * written, or a negative errno with the stream and the file unchanged. */
ssize_t stream_flush(struct stream *stream, struct compressor *compressor, int directory);
