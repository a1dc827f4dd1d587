#include "analyzer/readers/perf/file.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#define BUFFER_SIZE (256 * KIB) /* a record has at most 64 */
/* Even copies of empty stacks compress less well than this. */
#define MOST_EXPANSION 4000

struct buffer {
    struct bytes held;
    uint8_t bytes[BUFFER_SIZE];
};

struct perf_file {
    int descriptor;
    uint64_t left, to_skip;
    bool knows_size;
    const char *damage;
    struct buffer raw, inflated;
    ZSTD_DStream *inflater;
    ZSTD_inBuffer compressed; /* within `raw` */
    bool inflating;
    uint64_t allowance;
};

bool perf_record_split(struct bytes *bytes, struct perf_record *record) {
    struct bytes rest = *bytes;
    if (!TAKE(&rest, record->header) || record->header.size < sizeof record->header ||
        !bytes_split(&rest, record->header.size - sizeof record->header, &record->content))
        return false;
    *bytes = rest;
    return true;
}

struct perf_file *perf_file_new(int descriptor, uint64_t size) {
    struct perf_file *file = g_new0(struct perf_file, 1);
    file->descriptor = descriptor;
    file->left = size;
    file->knows_size = size != UINT64_MAX;
    file->inflater = ZSTD_createDStream();
    return file;
}

void perf_file_free(struct perf_file *file) {
    ZSTD_freeDStream(file->inflater);
    g_free(file);
}

/* Moves what is held to the front, and returns the room behind it. */
static ZSTD_outBuffer make_room(struct buffer *buffer) {
    if (buffer->held.size)
        memmove(buffer->bytes, buffer->held.data, buffer->held.size);
    buffer->held.data = buffer->bytes;
    return (ZSTD_outBuffer){buffer->bytes + buffer->held.size, BUFFER_SIZE - buffer->held.size, 0};
}

static bool stop(struct perf_file *file, const char *damage) {
    file->damage = damage;
    return false;
}

static bool read_more(struct perf_file *file) {
    ZSTD_outBuffer room = make_room(&file->raw);
    if (!room.size)
        return stop(file, "a record is malformed, and those after it cannot be read");
    ssize_t size = TEMP_FAILURE_RETRY(read(file->descriptor, room.dst, MIN(room.size, file->left)));
    if (size < 0)
        return stop(file, g_strerror(errno));
    if (size == 0)
        return stop(file, file->raw.held.size || file->inflated.held.size ||
                                  (file->knows_size && file->left)
                              ? "it is cut short"
                              : NULL);
    file->left -= (uint64_t)size;
    file->raw.held.size += (uint64_t)size;
    return true;
}

/* All the compressed records are one stream, which is cut anywhere. */
static bool inflate_more(struct perf_file *file) {
    ZSTD_outBuffer room = make_room(&file->inflated);
    if (!room.size ||
        ZSTD_isError(ZSTD_decompressStream(file->inflater, &room, &file->compressed)) ||
        room.pos > file->allowance)
        return stop(file, "its compressed records are damaged");
    file->allowance -= room.pos;
    file->inflated.held.size += room.pos;
    file->inflating = file->compressed.pos < file->compressed.size || room.pos == room.size;
    return true;
}

static void start_inflating(struct perf_file *file, struct perf_record record) {
    uint64_t size = record.content.size;
    if (record.header.type == TOOL_RECORD_COMPRESSED_AND_PADDED)
        TAKE(&record.content, size);
    file->compressed = (ZSTD_inBuffer){record.content.data, MIN(size, record.content.size), 0};
    file->allowance += record.header.size * MOST_EXPANSION;
    file->inflating = true;
}

static bool next_raw(struct perf_file *file, struct perf_record *record) {
    do {
        uint64_t skipped = MIN(file->to_skip, file->raw.held.size);
        bytes_skip(&file->raw.held, skipped);
        file->to_skip -= skipped;
        if (perf_record_split(&file->raw.held, record))
            return true;
    } while (read_more(file));
    return false;
}

bool perf_file_next(struct perf_file *file, struct perf_record *record) {
    if (file->damage)
        return false;
    while (!perf_record_split(&file->inflated.held, record)) {
        if (file->inflating) {
            if (!inflate_more(file))
                return false;
            continue;
        }
        if (!next_raw(file, record))
            return false;
        /* These two are followed by data that their own size does not cover. */
        if (record->header.type == TOOL_RECORD_AUXTRACE)
            file->to_skip = word_at(record->content, 0);
        else if (record->header.type == TOOL_RECORD_TRACING_DATA)
            bytes_take(&record->content, &file->to_skip, sizeof(uint32_t));
        if (record->header.type != TOOL_RECORD_COMPRESSED &&
            record->header.type != TOOL_RECORD_COMPRESSED_AND_PADDED)
            break;
        start_inflating(file, *record);
    }
    return true;
}

bool perf_file_more_attached(struct perf_file *file, struct bytes *piece) {
    struct bytes *held = &file->raw.held;
    if (!file->to_skip)
        return false;
    if (!held->size) {
        if (piece->size)
            *held = *piece;
        if (!read_more(file)) {
            return file->damage ? false : stop(file, "it is cut short");
        }
        file->to_skip += MIN(piece->size, ~file->to_skip);
    }
    uint64_t size = MIN(file->to_skip, held->size);
    file->to_skip -= size;
    return bytes_split(held, size, piece);
}

const char *perf_file_damage(const struct perf_file *file) {
    return file->damage;
}
