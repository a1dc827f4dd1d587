/* A thread's rings, on the real kernel. Every kernel refuses to mix two clocks in a ring, in the
 * way that those before 6.2 refuse to mix software and hardware events. */
#include "common/perf/tap.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 20
#define NO_SUCH_EVENT 200

static struct plan plan;
static struct tap tap;
static struct raw_sample sample;

static void plan_faults(enum role role, uint64_t config, clockid_t clock) {
    struct perf_event_attr event = event_basics();
    event.type = PERF_TYPE_SOFTWARE;
    event.config = config;
    event.sample_period = 1;
    event.clockid = clock;
    plan_add(&plan, role, NO_LEADER, event);
}

static void start_plan(clockid_t clock) {
    plan = (struct plan){0};
    plan_add_clock(&plan, NO_LEADER, SAMPLED_STACK_SIZE);
    plan.events[0].attributes.clockid = clock;
}

static void open_or_skip(void) {
    enum refused_step step;
    int error = tap_open(&tap, &plan, 0, SECOND, false, &step);
    if (error == -EACCES || error == -EPERM || error == -ENOSYS)
        skip();
    assert_int_equal(error, 0);
}

/* Touches fresh pages, and expects each to be sampled so many times before the next one is. */
static void assert_faults_arrive(unsigned times) {
    size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    uint64_t lost = 0, seen = 0;
    while (seen < PAGES * times && tap_take(&tap, &sample, &lost)) {
        uint64_t offset = sample.perf.address - (uintptr_t)memory;
        if (sample.origin == ORIGIN_MEMORY && offset < PAGES * page)
            assert_int_equal(offset / page, seen++ / times);
    }
    assert_int_equal(seen, PAGES * times);
    munmap((void *)memory, PAGES * page);
}

TEST(one_ring_serves_where_the_kernel_allows) {
    start_plan(CLOCK_MONOTONIC);
    plan_faults(ROLE_MEMORY, PERF_COUNT_SW_PAGE_FAULTS, CLOCK_MONOTONIC);
    open_or_skip();
    assert_null(tap.second.control);
    assert_faults_arrive(1);
    tap_close(&tap);
}

TEST(what_the_first_ring_refuses_gets_a_second) {
    start_plan(CLOCK_MONOTONIC_RAW);
    plan_faults(ROLE_MEMORY, PERF_COUNT_SW_PAGE_FAULTS, CLOCK_MONOTONIC);
    plan_faults(ROLE_MEMORY, PERF_COUNT_SW_PAGE_FAULTS, CLOCK_MONOTONIC);
    open_or_skip();
    assert_non_null(tap.second.control);
    assert_int_equal(tap.left_out_error, 0);
    assert_faults_arrive(2);
    tap_close(&tap);
    assert_null(tap.second.control);
}

TEST(an_event_that_is_left_out_is_noted) {
    start_plan(CLOCK_MONOTONIC);
    plan_faults(ROLE_MEMORY, NO_SUCH_EVENT, CLOCK_MONOTONIC);
    open_or_skip();
    assert_int_equal(tap.left_out_error, ENOENT);
    tap_close(&tap);
}

TEST(breakpoints_get_a_ring_when_the_clock_has_another_context) {
    static volatile uint64_t word;
    start_plan(CLOCK_MONOTONIC_RAW);
    open_or_skip();
    int breakpoint = breakpoint_open(0, BREAK_ON_ACCESS, (uintptr_t)&word, 0);
    if (breakpoint < 0)
        skip();
    assert_int_equal(tap_add_breakpoint(&tap, breakpoint), 0);
    event_start(breakpoint, 1);
    word = 1;
    uint64_t lost = 0, hits = 0;
    if (read(breakpoint, &hits, sizeof hits) != sizeof hits || !hits)
        skip(); /* some hypervisors never deliver one */
    close(breakpoint);
    assert_true(tap_take(&tap, &sample, &lost));
    assert_int_equal(sample.origin, ORIGIN_WATCH);
    tap_close(&tap);
}

struct made_ring {
    struct perf_event_mmap_page control;
    struct made_sample {
        struct perf_event_header header;
        uint64_t id, ip, time, address, cpu;
    } samples[4];
};

static struct ring ring_of(struct made_ring *made, const uint64_t times[3]) {
    made->control = (struct perf_event_mmap_page){.data_offset = sizeof made->control,
                                                  .data_size = sizeof made->samples,
                                                  .data_head = 3 * sizeof made->samples[0]};
    for (int i = 0; i < 3; i++)
        made->samples[i] = (struct made_sample){
            {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof made->samples[0]},
            1,
            .time = times[i]};
    return (struct ring){&made->control, .plan = &plan, .ids = {1}};
}

TEST(two_rings_are_read_in_order_of_time) {
    struct made_ring first, second;
    uint64_t lost = 0, expected = 0;
    plan = (struct plan){0};
    plan_faults(ROLE_MEMORY, PERF_COUNT_SW_PAGE_FAULTS, CLOCK_MONOTONIC);
    tap = (struct tap){ring_of(&first, (uint64_t[]){2, 3, 5}),
                       ring_of(&second, (uint64_t[]){1, 4, 6}), .tid = 0};
    while (tap_take(&tap, &sample, &lost))
        assert_int_equal(sample.perf.time, ++expected);
    assert_int_equal(expected, 6);
}

TEST(capacity_allows_for_counters_and_switches) {
    enum { COUNTERS = 20 };
    uint64_t plain = SAMPLE_HEAD_SIZE + SAMPLED_STACK_SIZE, group = (4 + COUNTERS) * WORD_SIZE;
    start_plan(CLOCK_MONOTONIC);
    assert_int_equal(ring_capacity_for(&plan, MILLISECOND, RING_SIZE), RING_SIZE / plain - 1);
    assert_int_equal(ring_capacity_for(NULL, MILLISECOND, RING_SIZE), RING_SIZE / plain - 1);
    plan.events[0].attributes.sample_type |= PERF_SAMPLE_READ;
    for (int i = 0; i < COUNTERS; i++)
        plan_add(&plan, ROLE_COUNTER, 0, event_basics());
    unsigned with_counters = ring_capacity_for(&plan, MILLISECOND, RING_SIZE);
    assert_int_equal(with_counters, RING_SIZE / (plain + group) - 1);
    plan.events[0].attributes.context_switch = 1;
    assert_in_range(ring_capacity_for(&plan, MILLISECOND, RING_SIZE), 2, with_counters / 2);
    assert_int_equal(ring_capacity_for(&plan, SECOND, RING_SIZE), 1);
}

RUN_TESTS(NULL, CASE(one_ring_serves_where_the_kernel_allows),
          CASE(what_the_first_ring_refuses_gets_a_second), CASE(an_event_that_is_left_out_is_noted),
          CASE(breakpoints_get_a_ring_when_the_clock_has_another_context),
          CASE(two_rings_are_read_in_order_of_time),
          CASE(capacity_allows_for_counters_and_switches))
