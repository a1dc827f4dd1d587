/* However a trace is cut in two, it must give the same records, and so must an AUX area. */
#include "common/perf/spe_area.h"
#include "common/perf/spe_sample.h"

#include <stdlib.h>

#define NEOVERSE_N1 0x410fd0c0

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_to_digest(uint64_t *digest, struct perf_sample sample) {
    if (sample.data_source)
        *digest = *digest * 31 + (sample.ip ^ sample.address * 3 ^ sample.data_source * 5);
}

/* Returns how many bytes it left. */
static uint64_t decode(struct bytes trace, uint64_t *digest) {
    uint64_t damaged = 0;
    for (struct spe_record record; spe_record_take(&trace, &record, &damaged);)
        add_to_digest(digest, spe_sample(&record, NEOVERSE_N1));
    if (trace.size >= LONGEST_SPE_RECORD)
        abort();
    return trace.size;
}

static uint64_t digest_of_area(const uint8_t *data, size_t size) {
    struct perf_event_mmap_page control = {.cap_user_time = 1, .time_mult = 40};
    struct planned_event event = {.processor = NEOVERSE_N1};
    struct spe_area area = {.data = (const char *)data, .size = size, .event = &event};
    uint64_t digest = 0, lost = 0, announcement[] = {0, size, 0, SECOND, 0, 1};
    for (spe_area_start(&area, &control, (struct bytes){announcement, sizeof announcement}, &lost);
         area.has_next; spe_area_advance(&area, &control, &lost)) {
        add_to_digest(&digest, area.next);
        if (area.next.time > SECOND)
            abort();
    }
    if (control.aux_tail != size)
        abort();
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    uint64_t whole = 0, parts = 0, cut = size * data[size - 1] / 256;
    decode((struct bytes){data, size}, &whole);
    cut -= decode((struct bytes){data, cut}, &parts);
    decode((struct bytes){data + cut, size - cut}, &parts);
    if (parts != whole || digest_of_area(data, size) != whole)
        abort();
    return 0;
}
