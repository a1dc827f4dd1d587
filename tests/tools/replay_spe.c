/* replay_spe MIDR STRETCHES OUTPUT
 * Plays the kernel's part for SPE: puts stretches of trace into per-thread AUX areas, announces
 * each in the thread's second ring, and has the collector make a recording of them. */
#include "tests/tools/rig.h"

#define LARGEST_FILE (16 * MIB)
/* A timer of 25 MHz. */
#define TIME_SHIFT 20
#define TICK 40

/* Each is followed by its trace. */
struct stretch {
    uint64_t tid, cpu, time, flags, size;
};

static void add_area(struct rig *rig, struct ring *ring) {
    *ring = rig_ring(rig);
    ring->area = (struct spe_area){
        .data = pages_map(SPE_AREA_SIZE), .size = SPE_AREA_SIZE, .event = rig->roster.plan.events};
    require(ring->area.data, "add an area");
    ring->control->cap_user_time = 1;
    ring->control->time_shift = TIME_SHIFT;
    ring->control->time_mult = TICK << TIME_SHIFT;
}

static void replay(struct rig *rig, struct stretch stretch, struct bytes trace) {
    struct tracee *tracee = rig_tracee(rig, (pid_t)stretch.tid);
    struct ring *ring = &tracee->tap.second;
    if (!ring->control)
        add_area(rig, ring);
    struct perf_event_mmap_page *control = ring->control;
    uint64_t to_end = SPE_AREA_SIZE - control->aux_head % SPE_AREA_SIZE,
             start = control->aux_head + (to_end < trace.size ? to_end : 0);
    if (start + trace.size - control->aux_tail > SPE_AREA_SIZE / 2 ||
        control->data_head - control->data_tail > RING_SIZE / 2)
        rig_drain(rig, tracee);
    require(start + trace.size - control->aux_tail <= SPE_AREA_SIZE, "find room in the area");
    memcpy((char *)ring->area.data + start % SPE_AREA_SIZE, trace.data, trace.size);
    control->aux_head = start + trace.size;
    uint64_t content[] = {start,        trace.size,  stretch.flags,
                          stretch.time, stretch.cpu, ring->ids[0]};
    struct perf_event_header header = {PERF_RECORD_AUX, 0, sizeof header + sizeof content};
    rig_write(ring, &header, sizeof header);
    rig_write(ring, content, sizeof content);
}

int main(int count, char **arguments) {
    static char memory[LARGEST_FILE];
    FILE *stream = count == 4 ? fopen(arguments[2], "rb") : NULL;
    require(stream, "open the input");
    struct bytes rest = {memory, fread(memory, 1, sizeof memory, stream)}, trace;
    fclose(stream);
    struct rig *rig = rig_new(arguments[3], "replayed", SOURCE_SPE);
    plan_add(&rig->roster.plan, ROLE_SPE, NO_LEADER,
             (struct perf_event_attr){.sample_period = 4096});
    rig->roster.plan.events[0].processor = strtoull(arguments[1], NULL, 0);
    for (struct stretch stretch; TAKE(&rest, stretch) && bytes_split(&rest, stretch.size, &trace);)
        replay(rig, stretch, trace);
    rig_finish(rig);
    return 0;
}
