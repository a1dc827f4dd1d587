#include "tests/simulator/draining.h"

#include "tests/simulator/rings.h"
#include "tests/simulator/watching.h"

#define TIME_PER_ENTRY (4.0 * MICROSECOND)

static struct sample_record describe(const struct ring_entry *entry) {
    struct sample_record sample = {.time = entry->time,
                                   .origin = entry->origin,
                                   .cpu = entry->cpu,
                                   .location = location_make(MODULE_ID, entry->ip)};
    if (!entry->access)
        return sample;
    sample.flags = entry->access->flags | (entry->loop->has_atomic ? ACCESS_NEAR_ATOMIC : 0U);
    sample.instruction = location_make(MODULE_ID, entry->access->instruction);
    sample.address = entry->address;
    sample.size = entry->access->size;
    sample.object = entry->address / BLOCK_SIZE;
    sample.word = entry->origin == ORIGIN_WATCH ? entry->watched : 0;
    return sample;
}

static void note_clock_sample(struct agent *agent, unsigned slot, const struct ring_entry *entry,
                              struct sample_record *sample) {
    struct followed_thread *thread = &agent->threads[slot];
    struct activity *activity = &agent->planner.activity;
    sample->weight = entry->period + thread->cut_off;
    thread->cut_off = 0;
    if (rings_was_only_preempted(agent, slot, entry->switches) && sample->address)
        sample->flags |= ACCESS_AFTER_PREEMPTION;
    budget_note_sample(&agent->budget, sample->weight);
    activity_note_sample(activity, slot, entry->time, sample->weight, entry->loop->function,
                         FUNCTION_SIZE);
    thread->function = activity->threads[slot].functions[0].start;
    if (entry->access)
        planner_note_access(&agent->planner,
                            &(struct seen_access){.address = entry->address,
                                                  .instruction = entry->access->instruction,
                                                  .time = entry->time,
                                                  .weight = entry->period,
                                                  .slot = slot,
                                                  .write = sample->flags & ACCESS_WRITE});
}

/* Returns whether the hit is to be recorded. */
static bool note_hit(struct agent *agent, unsigned slot, const struct ring_entry *entry,
                     struct sample_record *sample) {
    unsigned watcher;
    struct running_round *round = watching_round_of(agent, slot, entry->time, &watcher);
    struct round *plan = round ? &round->plan : NULL;
    struct hit hit = {.kind = entry->origin == ORIGIN_WATCH ? BREAK_ON_ACCESS : BREAK_ON_EXECUTION,
                      .watched = entry->watched,
                      .instruction = location_address(sample->instruction),
                      .address = entry->address,
                      .resume = entry->ip,
                      .time = entry->time,
                      .ran = entry->ran,
                      .cpu = (uint16_t)entry->cpu,
                      .size = (uint16_t)sample->size,
                      .write = sample->flags & ACCESS_WRITE,
                      .waited =
                          plan && plan->stride && entry->switches.blocks != round->blocks[watcher]};
    planner_note_hit(&agent->planner, plan, slot, &hit, false);
    sample->ran = hit.ran;
    sample->waited = hit.waited;
    return !plan || round_note_hit(plan, &plan->watchers[watcher], &hit);
}

static void take_entry(struct agent *agent, unsigned slot, const struct ring_entry *entry) {
    struct record record = {RECORD_SAMPLE, .sample = describe(entry)};
    agent->threads[slot].last_active = MAX(agent->threads[slot].last_active, entry->time);
    if (entry->origin == ORIGIN_CLOCK)
        note_clock_sample(agent, slot, entry, &record.sample);
    else if (!note_hit(agent, slot, entry, &record.sample))
        return;
    recording_add(agent->recording, slot + 1, &record);
}

static unsigned read_ring(struct agent *agent, struct task *task) {
    unsigned count = 0;
    for (; count < task->ring->len; count++) {
        const struct ring_entry *entry = &g_array_index(task->ring, struct ring_entry, count);
        /* A trap may be under way. */
        if (entry->time > agent->machine->now)
            break;
        take_entry(agent, task->index, entry);
        task->ring_bytes -= entry->size;
    }
    agent->threads[task->index].blocks = task->switches.blocks;
    if (count) {
        g_array_remove_range(task->ring, 0, count);
        agent_spend(agent, count * TIME_PER_ENTRY);
    }
    return count;
}

unsigned draining_read_rings(struct agent *agent) {
    unsigned count = 0;
    for (unsigned slot = 0; slot < agent->machine->program->thread_count; slot++)
        count += read_ring(agent, &agent->machine->tasks[slot]);
    return count;
}
