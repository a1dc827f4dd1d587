#include "analyzer/readers/agent/frames.h"

#include "analyzer/readers/agent/directory.h"
#include "common/system/bytes.h"

#include <zstd.h>
#include <zstd_errors.h>

#define LARGEST_FRAME ZSTD_COMPRESSBOUND(FRAME_MAX_SIZE)
#define WINDOW_SIZE (2 * LARGEST_FRAME)

struct frame_reader {
    ZSTD_DCtx *context;
    uint8_t content[FRAME_MAX_SIZE];
};

struct frame_reader *frame_reader_new(void) {
    struct frame_reader *reader = g_new(struct frame_reader, 1);
    reader->context = ZSTD_createDCtx();
    return reader;
}

void frame_reader_free(struct frame_reader *reader) {
    ZSTD_freeDCtx(reader->context);
    g_free(reader);
}

static void open_frame(struct stream_reader *stream, const uint8_t *content, size_t size) {
    stream->content = memcpy(g_realloc(stream->content, size + 1), content, size);
    struct cursor cursor = {.at = stream->content, .end = stream->content + size};
    struct record opening;
    if (record_decode(&cursor, &opening) != DECODE_RECORD || opening.type != RECORD_FRAME ||
        opening.frame.magic != FORMAT_MAGIC) {
        stream->damage.skipped_bytes += stream->frame_size;
    } else if (opening.frame.version > FORMAT_VERSION) {
        stream->damage.newer_version = opening.frame.version;
        stream->rest.size = stream->unread = 0;
    } else {
        stream->thread = opening.frame.thread;
        stream->cursor = cursor;
    }
}

/* Damage could otherwise switch the checksum off, along with its flag. */
static bool has_checksum(const uint8_t *frame, size_t size) {
    enum { DESCRIPTOR_OFFSET = 4, CHECKSUM_FLAG = 4 };
    return size > DESCRIPTOR_OFFSET && (frame[DESCRIPTOR_OFFSET] & CHECKSUM_FLAG);
}

/* Sees to it that `rest` holds all of the next frame. Returns false at the stream's end. */
static bool refill(struct stream_reader *stream) {
    size_t kept = stream->rest.size;
    if (!stream->unread || kept >= LARGEST_FRAME)
        return kept;
    if (!stream->window)
        stream->window = g_malloc(stream->window_size = MIN(stream->unread, WINDOW_SIZE));
    if (kept)
        memmove(stream->window, stream->rest.data, kept);
    size_t wanted = MIN(stream->unread, stream->window_size - kept),
           count = file_read_part(stream->path, stream->offset, stream->window + kept, wanted);
    stream->rest = (struct bytes){stream->window, kept + count};
    stream->offset += count;
    stream->unread -= count;
    if (count < wanted) {
        stream->damage.cut_short = true;
        stream->damage.skipped_bytes += stream->unread;
        stream->unread = 0;
    }
    return stream->rest.size;
}

static void next_frame(struct frame_reader *frames, struct stream_reader *stream) {
    /* Each false start costs up to a frame's work, so a file of them is given up on. */
    enum { MOST_FALSE_STARTS = 1000 };
    static const uint8_t magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    const uint8_t *at = stream->rest.data;
    size_t left = stream->rest.size,
           size = ZSTD_findFrameCompressedSize(at, MIN(left, LARGEST_FRAME));
    size_t content_size = ZSTD_isError(size)
                              ? size
                              : ZSTD_decompressDCtx(frames->context, frames->content,
                                                    sizeof frames->content, at, size);
    stream->cursor = (struct cursor){0};
    if (!ZSTD_isError(content_size) && has_checksum(at, size)) {
        bytes_skip(&stream->rest, stream->frame_size = size);
        open_frame(stream, frames->content, content_size);
        return;
    }
    if (++stream->false_starts > MOST_FALSE_STARTS) {
        stream->damage.skipped_bytes += stream->unread;
        stream->unread = 0;
    }
    const uint8_t *next = stream->false_starts > MOST_FALSE_STARTS
                              ? NULL
                              : memmem(at + 1, left - 1, magic, sizeof magic);
    if (!next && stream->unread) /* the next frame may start in the window's last bytes */
        next = at + left - sizeof magic;
    stream->damage.cut_short = !next && ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong;
    size = next ? (size_t)(next - at) : left;
    stream->damage.skipped_bytes += size;
    bytes_skip(&stream->rest, size);
}

void stream_abandon(struct stream_reader *stream) {
    g_clear_pointer(&stream->content, g_free);
    g_clear_pointer(&stream->window, g_free);
    stream->rest = (struct bytes){0};
    stream->cursor = (struct cursor){0};
}

bool stream_next(struct frame_reader *frames, struct stream_reader *stream, struct record *record) {
    for (enum decode_result result;
         (result = record_decode(&stream->cursor, record)) != DECODE_RECORD;
         next_frame(frames, stream)) {
        stream->damage.skipped_bytes += result == DECODE_MALFORMED ? stream->frame_size : 0;
        if (stream->leaves_spent && !stream->spent)
            stream->spent = g_steal_pointer(&stream->content);
        if (!refill(stream)) {
            stream_abandon(stream);
            return false;
        }
    }
    return true;
}

struct stream_damage frames_read(struct frame_reader *frames, struct bytes bytes,
                                 record_visitor *visit, void *context) {
    struct stream_reader stream = {.rest = bytes};
    struct record record;
    while (stream_next(frames, &stream, &record) && visit(context, stream.thread, &record))
        continue;
    stream_abandon(&stream);
    return stream.damage;
}
