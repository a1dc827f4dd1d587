#include "analyzer/readers/frames.h"

#include <zstd.h>
#include <zstd_errors.h>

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

enum outcome { FRAME_READ, FRAME_DAMAGED, FRAME_LAST };

static enum outcome read_content(struct cursor cursor, record_visitor *visit, void *context,
                                 struct stream_damage *damage) {
    struct record opening, record;
    if (record_decode(&cursor, &opening) != DECODE_RECORD || opening.type != RECORD_FRAME ||
        opening.frame.magic != FORMAT_MAGIC)
        return FRAME_DAMAGED;
    if (opening.frame.version > FORMAT_VERSION) {
        damage->newer_version = opening.frame.version;
        return FRAME_LAST;
    }
    enum decode_result result;
    while ((result = record_decode(&cursor, &record)) == DECODE_RECORD) {
        if (!visit(context, opening.frame.thread, &record))
            return FRAME_LAST;
    }
    return result == DECODE_END ? FRAME_READ : FRAME_DAMAGED;
}

/* Damage could otherwise switch the checksum off, along with its flag. */
static bool has_checksum(const uint8_t *frame, size_t size) {
    enum { DESCRIPTOR_OFFSET = 4, CHECKSUM_FLAG = 4 };
    return size > DESCRIPTOR_OFFSET && (frame[DESCRIPTOR_OFFSET] & CHECKSUM_FLAG);
}

struct stream_damage frames_read(struct frame_reader *reader, struct bytes stream,
                                 record_visitor *visit, void *context) {
    /* Each false start costs up to a frame's work, so a file of them is given up on. */
    enum { MOST_FALSE_STARTS = 1000 };
    static const uint8_t magic[] = {0x28, 0xb5, 0x2f, 0xfd};
    struct stream_damage damage = {0};
    const uint8_t *at = stream.data;
    for (size_t left = stream.size, false_starts = 0, size; left; at += size, left -= size) {
        size = ZSTD_findFrameCompressedSize(at, MIN(left, ZSTD_COMPRESSBOUND(FRAME_MAX_SIZE)));
        size_t content_size = ZSTD_isError(size)
                                  ? size
                                  : ZSTD_decompressDCtx(reader->context, reader->content,
                                                        sizeof reader->content, at, size);
        if (!ZSTD_isError(content_size) && has_checksum(at, size)) {
            struct cursor cursor = {reader->content, reader->content + content_size, 0};
            enum outcome outcome = read_content(cursor, visit, context, &damage);
            if (outcome == FRAME_LAST)
                break;
            damage.skipped_bytes += outcome == FRAME_DAMAGED ? size : 0;
            continue;
        }
        const uint8_t *next = ++false_starts > MOST_FALSE_STARTS
                                  ? NULL
                                  : memmem(at + 1, left - 1, magic, sizeof magic);
        damage.cut_short = !next && ZSTD_getErrorCode(size) == ZSTD_error_srcSize_wrong;
        size = next ? (size_t)(next - at) : left;
        damage.skipped_bytes += size;
    }
    return damage;
}
