/* Takes its input both as a compressed stream and as bare records, which gets past the checksums,
 * and then analyses and prints whatever profile results. */
#include "analyzer/analysis/analyse.h"
#include "analyzer/readers/frames.h"
#include "analyzer/readers/records.h"
#include "analyzer/views/json.h"
#include "analyzer/views/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_bare_records(struct builder *builder, const uint8_t *data, size_t size) {
    struct cursor cursor = {(uint8_t *)data, (uint8_t *)data + size, 0};
    uint64_t thread = 0;
    for (struct record record; record_decode(&cursor, &record) == DECODE_RECORD;) {
        if (record.type == RECORD_FRAME) {
            thread = record.frame.thread;
            cursor.time = 0;
        } else if (!builder_add(builder, thread, &record)) {
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *sink;
    static struct frame_reader *frames;
    if (!sink) {
        sink = fopen("/dev/null", "w");
        frames = frame_reader_new();
    }
    struct profile *profile = profile_new("fuzzed");
    struct builder *builder = builder_new(profile, 16 * MIB);
    frames_read(frames, (struct bytes){data, size}, builder_add, builder);
    add_bare_records(builder, data, size);
    bool full = builder_is_full(builder);
    builder_finish(builder);
    /* Reading debug information is libdw's business, and would take nearly all of the time. */
    for (guint i = 1; i < profile->modules->len; i++)
        ((struct module *)profile->modules->pdata[i])->path[0] = '\0';
    if (!full) {
        struct report *report =
            analyse(profile, (struct options){.line_size = size % 2 ? LONGEST_LINE : 0,
                                              .latent = true,
                                              .by_type = size % 8 == 0});
        report_write_text(report, &(struct page){.stream = sink, .colour = true});
        report_write_json(report, sink);
        report_free(report);
    }
    profile_free(profile);
    return 0;
}
