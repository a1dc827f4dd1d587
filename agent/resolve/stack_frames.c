#include "agent/resolve/stack_frames.h"

#include "agent/base/pages.h"
#include "common/system/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void unwind(struct stack_frames *frames, struct unwound *unwound,
                   const struct host_thread *thread, struct frame frame,
                   const struct raw_sample *sample) {
    size_t size = frame.stack >= thread->stack_low && frame.stack < thread->stack_high
                      ? host_read(frame.stack, frames->copy,
                                  MIN(thread->stack_high - frame.stack, sizeof frames->copy))
                      : 0;
    /* The innermost frames have changed since the sample, but it has a copy of them. */
    if (sample && sample->perf.stack.size)
        memcpy(frames->copy, sample->perf.stack.data, MIN(sample->perf.stack.size, size));
    struct stack_window window = {frame.stack, frame.stack + size, frames->copy};
    unsigned count = 0;
    for (uint64_t slot; count < UNWOUND_FRAMES; frame.pc--) {
        struct stack_frame found = {.frame = frame};
        if (!frame_step(&frame, call_stacks_rule(frame.pc, ASKER_COLLECTOR), &window, &slot))
            break;
        found.end = frame.stack;
        found.frame.link = 0;
        /* Anything else in that register is the host's data. */
        if (found.frame.frame < found.frame.stack || found.frame.frame > found.end)
            found.frame.frame = 0;
        struct stack_frame *known = &unwound->frames[count++];
        if (memcmp(known, &found, offsetof(struct stack_frame, object)) != 0)
            *known = found;
    }
    unwound->count = count;
}

/* The file ends with the stack pointer and the pc, or says "running". The frame pointer is unknown,
 * but is usually saved by one of the frames before it is needed. */
static bool find_blocked_frame(pid_t tid, struct frame *frame) {
    char path[48], text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
    char *last = file_read(path, text, sizeof text) > 0 ? strrchr(text, ' ') : NULL;
    char *before = last ? memrchr(text, ' ', (size_t)(last - text)) : NULL;
    if (before)
        *frame = (struct frame){strtoull(last, NULL, 16), strtoull(before, NULL, 16), 0, 0};
    return before;
}

struct stack_frame *stack_frames_find(struct stack_frames *frames, const struct host_thread *owner,
                                      uint64_t address, uint16_t epoch) {
    struct unwound *unwound = &frames->threads[owner->id % UNWOUND_THREADS];
    if (unwound->thread_id != owner->id)
        *unwound = (struct unwound){.thread_id = owner->id, .epoch = (uint16_t)(epoch - 2)};
    if (unwound->epoch != epoch) {
        struct frame frame;
        unwound->wanted = !find_blocked_frame(owner->tid, &frame);
        if (!unwound->wanted)
            unwind(frames, unwound, owner, frame, NULL);
        else if ((uint16_t)(epoch - unwound->sampled_epoch) > 1)
            unwound->count = 0;
        unwound->epoch = epoch;
    }
    for (struct stack_frame *frame = unwound->frames; frame < unwound->frames + unwound->count;
         frame++) {
        if (address >= frame->frame.stack && address < frame->end)
            return frame;
    }
    return NULL;
}

void stack_frames_note_sample(struct stack_frames *frames, const struct host_thread *thread,
                              const struct raw_sample *sample, uint16_t epoch) {
    struct unwound *unwound = &frames->threads[thread->id % UNWOUND_THREADS];
    if (unwound->thread_id != thread->id || !unwound->wanted)
        return;
    unwind(frames, unwound, thread, sampled_frame(sample), sample);
    unwound->sampled_epoch = epoch;
    unwound->wanted = false;
}
