#include "agent/heap/allocation_site.h"
#include "agent/heap/tracking.h"
#include "agent/maps/host_threads.h"
#include "tests/unit/unit.h"

#define SEPARATE __attribute__((noinline))
#define NO_TAIL_CALL(result) __asm__ volatile("" : "+r"(result))

enum { MANY = 100000 };

extern void *__libc_stack_end;
static unsigned passed_on;

static int set_up(void **state) {
    (void)state;
    if (!modules_init("test") || !call_stacks_init() || !blocks_init() || !unwinder_load() ||
        !host_threads_init(NULL))
        return 1;
    host_thread_enter(host_thread_claim(), (uint64_t)__libc_stack_end - 8 * MIB,
                      (uint64_t)__libc_stack_end);
    tracking_start();
    tracking_note_collector();
    return !tracking_is_on();
}

/* Allocates a block and frees it. Returns whether it was tracked. */
SEPARATE static unsigned hook(size_t size) {
    enum { START = 0x10000 };
    if (site_is_quiet((uint64_t)__builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(), size))
        passed_on++;
    else
        tracking_add((void *)START, size, false, CALLER_FRAME);
    return blocks_remove(START, NULL);
}

SEPARATE static unsigned wrapper(size_t size) {
    unsigned tracked = hook(size);
    NO_TAIL_CALL(tracked);
    return tracked;
}

SEPARATE static unsigned busy_caller(size_t size, unsigned count) {
    unsigned tracked = 0;
    NO_TAIL_CALL(count);
    while (count--)
        tracked += wrapper(size);
    return tracked;
}

TEST(a_busy_site_goes_quiet_and_others_stay_tracked) {
    assert_int_equal(busy_caller(16, MANY), 256);
    assert_int_equal(tracking_count_busy_sites(), 1);
    assert_true(wrapper(16));
    assert_int_equal(busy_caller(48, 10), 10);
    assert_int_equal(busy_caller(MIB, MANY), MANY);
}

TEST(sites_wake_once_their_blocks_are_paid_for) {
    tracking_tick(0, false);
    assert_int_equal(busy_caller(16, MANY), 0);
    tracking_tick(SECOND, false);
    assert_int_equal(busy_caller(16, MANY), 256);
}

TEST(wanted_blocks_come_on_credit_only_once) {
    tracking_tick(0, true);
    assert_in_range(busy_caller(16, MANY), 4096, 32768);
    tracking_tick(0, true);
    assert_int_equal(busy_caller(16, MANY), 0);
}

TEST(every_call_is_passed_on_after_the_end) {
    tracking_stop();
    passed_on = 0;
    assert_int_equal(busy_caller(MIB, 10), 0);
    assert_int_equal(passed_on, 10);
}

RUN_TESTS(set_up, CASE(a_busy_site_goes_quiet_and_others_stay_tracked),
          CASE(sites_wake_once_their_blocks_are_paid_for),
          CASE(wanted_blocks_come_on_credit_only_once), CASE(every_call_is_passed_on_after_the_end))
