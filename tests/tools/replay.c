/* replay pebs|ibs PERF_DATA OUTPUT
 * Puts the samples of a perf.data's first event into per-thread rings, and has the collector make a
 * recording of them. Each gets the identifier that the agent's events start with, and is otherwise
 * as the kernel wrote it. */
#include "tests/tools/rig.h"

#define LARGEST_FILE (16 * MIB)

/* The words of a perf.data's header. */
enum { ATTRIBUTE_SIZE = 2, ATTRIBUTES_OFFSET, DATA_OFFSET = 5, DATA_SIZE };

static void replay(struct rig *rig, const struct perf_event_attr *recorded,
                   struct perf_event_header header, struct bytes content) {
    struct perf_sample sample;
    require(perf_sample_parse(recorded, content, &sample), "parse a sample");
    struct tracee *tracee = rig_tracee(rig, (pid_t)sample.tid);
    const struct perf_event_mmap_page *control = tracee->tap.ring.control;
    header.size += sizeof(uint64_t);
    if (control->data_head - control->data_tail + header.size > RING_SIZE / 2)
        rig_drain(rig, tracee);
    rig_write(&tracee->tap.ring, &header, sizeof header);
    rig_write(&tracee->tap.ring, &tracee->tap.ring.ids[0], sizeof(uint64_t));
    rig_write(&tracee->tap.ring, content.data, content.size);
}

int main(int count, char **arguments) {
    static char memory[LARGEST_FILE];
    FILE *stream = count == 4 ? fopen(arguments[2], "rb") : NULL;
    require(stream, "open the input");
    struct bytes file = {memory, fread(memory, 1, sizeof memory, stream)}, rest = file, records,
                 content;
    fclose(stream);
    struct perf_event_attr recorded = {0};
    require(
        bytes_skip(&rest, word_at(file, ATTRIBUTES_OFFSET)) &&
            bytes_take(&rest, &recorded, MIN(sizeof recorded, word_at(file, ATTRIBUTE_SIZE) - 16)),
        "read the attributes");
    rest = file;
    require(bytes_skip(&rest, word_at(file, DATA_OFFSET)) &&
                bytes_split(&rest, word_at(file, DATA_SIZE), &records),
            "find the records");

    struct rig *rig = rig_new(arguments[3], "replayed",
                              strcmp(arguments[1], "ibs") == 0 ? SOURCE_IBS : SOURCE_PEBS);
    plan_add(&rig->roster.plan, ROLE_MEMORY, NO_LEADER, recorded);
    rig->roster.plan.events[0].attributes.sample_type |= PERF_SAMPLE_IDENTIFIER;
    for (struct perf_event_header header;
         TAKE(&records, header) && bytes_split(&records, header.size - sizeof header, &content);) {
        if (header.type == PERF_RECORD_SAMPLE)
            replay(rig, &recorded, header, content);
    }
    rig_finish(rig);
    return 0;
}
