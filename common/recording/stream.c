#include "common/recording/stream.h"

#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#define LEVEL 1

struct compressor {
    ZSTD_CCtx *context;
    uint8_t frame[ZSTD_COMPRESSBOUND(FRAME_MAX_SIZE)];
    max_align_t workspace[];
};

static size_t workspace_size(void) {
    return ZSTD_estimateCCtxSize_usingCParams(ZSTD_getCParams(LEVEL, FRAME_MAX_SIZE, 0));
}

size_t compressor_size(void) {
    return sizeof(struct compressor) + workspace_size();
}

struct compressor *compressor_init(void *memory) {
    struct compressor *compressor = memory;
    ZSTD_CCtx *context = ZSTD_initStaticCCtx(compressor->workspace, workspace_size());
    if (!context || ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL)) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1)))
        return NULL;
    compressor->context = context;
    return compressor;
}

void stream_clear(struct stream *stream) {
    struct record opening = {RECORD_FRAME, .frame = {FORMAT_MAGIC, FORMAT_VERSION, stream->thread}};
    stream->cursor =
        (struct cursor){.at = stream->buffer, .end = stream->buffer + stream->capacity};
    stream->records = 0;
    record_encode(&stream->cursor, &opening);
}

void stream_init(struct stream *stream, const char *file, uint64_t thread, void *buffer,
                 size_t capacity) {
    *stream = (struct stream){
        .thread = thread, .buffer = buffer, .capacity = MIN(capacity, FRAME_MAX_SIZE)};
    snprintf(stream->file, sizeof stream->file, "%s", file);
    stream_clear(stream);
}

bool stream_add(struct stream *stream, const struct record *record) {
    bool added = record_encode(&stream->cursor, record);
    stream->records += added;
    return added;
}

size_t stream_largest_size(const struct stream *stream) {
    return ZSTD_compressBound((size_t)(stream->cursor.at - stream->buffer));
}

static ssize_t append(int directory, const char *file, const void *data, size_t size) {
    int fd = file_open_private(directory, file, O_WRONLY | O_APPEND);
    if (fd < 0)
        return fd;
    ssize_t written = write(fd, data, size);
    ssize_t result = written < 0 ? -errno : written;
    if (written >= 0 && (size_t)written < size) {
        /* Half a frame would read as damage. */
        result = ftruncate(fd, lseek(fd, 0, SEEK_CUR) - written) == 0 ? -ENOSPC : -errno;
    }
    close(fd);
    return result;
}

ssize_t stream_flush(struct stream *stream, struct compressor *compressor, int directory) {
    if (stream->records == 0)
        return 0;
    size_t size = ZSTD_compress2(compressor->context, compressor->frame, sizeof compressor->frame,
                                 stream->buffer, (size_t)(stream->cursor.at - stream->buffer));
    ssize_t written =
        ZSTD_isError(size) ? -ENOMEM : append(directory, stream->file, compressor->frame, size);
    if (written >= 0)
        stream_clear(stream);
    return written;
}
