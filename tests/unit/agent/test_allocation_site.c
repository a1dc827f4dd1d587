/* The agent's stacks must equal those of the compiler's own unwinder. */
#include "agent/heap/allocation_site.h"
#include "agent/maps/blocks.h"
#include "agent/maps/host_threads.h"
#include "tests/unit/unit.h"

#include <alloca.h>
#include <execinfo.h>
#include <stdalign.h>
#include <stdlib.h>

#define SEPARATE __attribute__((noinline))
#define NO_TAIL_CALL(result) __asm__ volatile("" : "+r"(result))

extern void *__libc_stack_end;

static int set_up(void **state) {
    (void)state;
    if (!modules_init("test") || !call_stacks_init() || !blocks_init() || !unwinder_load() ||
        !host_threads_init(NULL))
        return 1;
    host_thread_enter(host_thread_claim(), (uint64_t)__libc_stack_end - 8 * MIB,
                      (uint64_t)__libc_stack_end);
    return 0;
}

SEPARATE static uint32_t allocate(void) {
    struct frame caller = {CALLER_FRAME, 0};
    void *expected[STACK_MAX_FRAMES + 1];
    int depth = backtrace(expected, COUNT_OF(expected)) - 1;
    struct walk walk;
    call_stacks_walk(caller,
                     &(struct stack_window){caller.stack, (uint64_t)__libc_stack_end,
                                            (const char *)caller.stack},
                     ASKER_HOST, &walk);
    assert_int_equal(walk.depth, depth);
    assert_memory_equal(walk.return_addresses, expected + 1, walk.depth * sizeof *expected);
    uint32_t id = allocation_site(caller.pc, caller.stack, caller.frame);
    assert_int_equal(id, call_stacks_intern(&walk));
    return id;
}

SEPARATE static uint32_t with_variable_frame(size_t size) {
    memset(alloca(size), 0, size);
    void *volatile kept = alloca(size);
    uint32_t id = allocate() + !kept;
    NO_TAIL_CALL(id);
    return id;
}

SEPARATE static uint32_t with_realigned_frame(size_t size) {
    alignas(128) volatile char aligned[128] = {0};
    void *volatile kept = alloca(size);
    uint32_t id = with_variable_frame(size);
    return aligned[0] || !kept ? 0 : id;
}

SEPARATE static uint32_t by_route(uint64_t route, int depth) {
    uint32_t id = depth == 0  ? with_realigned_frame(16 + route % 64)
                  : route & 1 ? by_route(route >> 1, depth - 1)
                              : ~by_route(route >> 1, depth - 1);
    NO_TAIL_CALL(id);
    return id;
}

TEST(walks_and_remembered_walks_match_the_real_stack) {
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++)
        by_route(next_random(&seed) % 256, (int)(next_random(&seed) % 20));
}

static int compare_in_libc(const void *a, const void *b) {
    assert_int_not_equal(allocate(), 0);
    return *(const char *)a - *(const char *)b;
}

TEST(walks_pass_through_other_modules) {
    char letters[] = "the quick brown fox";
    qsort(letters, strlen(letters), 1, compare_in_libc);
}

RUN_TESTS(set_up, CASE(walks_and_remembered_walks_match_the_real_stack),
          CASE(walks_pass_through_other_modules))
