/* Finds the frame that holds an address on some thread's stack, so that its variable can be named.
 * The owner is unwound from where it is blocked, or else from its latest sample. */
#pragma once

#include "agent/maps/call_stacks.h"
#include "agent/maps/host_threads.h"
#include "common/perf/ring.h"

#define UNWOUND_THREADS 8
#define UNWOUND_FRAMES 32
#define UNWOUND_BYTES (256 * KIB)

struct stack_frame {
    struct frame frame; /* its pc is inside the current instruction or call */
    uint64_t end;
    uint64_t object; /* its id in the recording, or 0 */
};

struct stack_frames {
    struct unwound {
        uint32_t thread_id;
        uint16_t epoch, sampled_epoch;
        bool wanted; /* it is running, so its next sample is to be unwound */
        unsigned count;
        struct stack_frame frames[UNWOUND_FRAMES];
    } threads[UNWOUND_THREADS];
    char copy[UNWOUND_BYTES];
};

static inline struct frame sampled_frame(const struct raw_sample *sample) {
    uint8_t link = ARCH_LINK_REGISTER;
    return (struct frame){sample->perf.ip, sample->registers.value[ARCH_STACK_REGISTER],
                          sample->registers.value[ARCH_FRAME_REGISTER],
                          link == NO_REGISTER ? 0 : sample->registers.value[link]};
}

/* NULL if the owner's frames are not known for this epoch or the last. */
struct stack_frame *stack_frames_find(struct stack_frames *frames, const struct host_thread *owner,
                                      uint64_t address, uint16_t epoch);

void stack_frames_note_sample(struct stack_frames *frames, const struct host_thread *thread,
                              const struct raw_sample *sample, uint16_t epoch);
