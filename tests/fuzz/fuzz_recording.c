/* Takes its input both as a compressed stream and as bare records, which gets past the checksums,
 * and then analyses and prints whatever profile results. */
#include "analyzer/readers/agent/frames.h"
#include "analyzer/readers/agent/records.h"
#include "tests/fuzz/consumers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_bare_records(struct builder *builder, const uint8_t *data, size_t size) {
    struct cursor cursor = {.at = (uint8_t *)data, .end = (uint8_t *)data + size};
    uint64_t thread = 0;
    for (struct record record; record_decode(&cursor, &record) == DECODE_RECORD;) {
        if (record.type == RECORD_FRAME) {
            thread = record.frame.thread;
            cursor = (struct cursor){.at = cursor.at, .end = cursor.end};
        } else if (!builder_add(builder, thread, &record)) {
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct frame_reader *frames;
    if (!frames)
        frames = frame_reader_new();
    struct profile *profile = profile_new("fuzzed");
    struct builder *builder = builder_new(profile, fuzz_sink(profile), 16 * MIB);
    frames_read(frames, (struct bytes){data, size}, builder_add, builder);
    add_bare_records(builder, data, size);
    builder_finish(builder);
    fuzz_finish(profile, size);
    return 0;
}
