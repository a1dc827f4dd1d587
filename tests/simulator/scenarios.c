#include "tests/simulator/scenarios.h"

#include "tests/simulator/random.h"

#include <string.h>

#define PLANTED block_start(BLOCK_PLANTED)
#define SHARED block_start(BLOCK_SHARED)
#define MOST_TEAM 8

enum { FUNCTION_WORKER = 1, FUNCTION_NEIGHBOUR, FUNCTION_SPIN, FUNCTION_BYSTANDER };

static double draw_work(struct recipe recipe) {
    return random_scale(recipe.random, 3, 600);
}

static enum operation draw_update(struct recipe recipe) {
    return random_chance(recipe.random, 0.5) ? OPERATION_ATOMIC : OPERATION_UPDATE;
}

/* A field beside the one that starts the line, or with padding on the next line. */
static uint64_t draw_offset(struct recipe recipe, unsigned first_word) {
    return random_between(recipe.random, first_word, 7) * WORD_SIZE + recipe.padded * LINE_SIZE;
}

static struct loop *main_loop(struct program *program, unsigned thread, unsigned function,
                              double work) {
    return program_set_loop(program, thread, LOOP_MAIN, function, work);
}

static void add_private_counter(struct loop *loop, unsigned thread, enum operation operation) {
    loop_add_access(loop, operation, block_start(BLOCK_PRIVATE) + thread * 4 * KIB, WORD_SIZE);
}

/* A table of the thread's own, too large for the nearest caches. */
static void add_cold_table(struct loop *loop, unsigned thread, double miss_time) {
    struct loop_access *access = loop_add_access(
        loop, OPERATION_UPDATE, block_start(BLOCK_COLD) + thread * 2 * MIB, WORD_SIZE);
    access->elements = (unsigned)(2 * MIB / LINE_SIZE);
    access->time = miss_time;
}

/* Threads from `first` on keep to themselves, in a few different functions. */
static void add_bystanders(struct program *program, struct recipe recipe, unsigned first) {
    unsigned functions = random_between(recipe.random, 1, 6);
    double work = draw_work(recipe), miss_time = random_scale(recipe.random, 5, 80);
    for (unsigned i = first; i < program->thread_count; i++) {
        struct loop *loop = main_loop(program, i, FUNCTION_BYSTANDER + i % functions, work);
        add_private_counter(loop, i, i % functions % 2 ? OPERATION_UPDATE : OPERATION_ATOMIC);
        add_cold_table(loop, i, miss_time);
    }
}

static void add_counters(struct program *program, struct recipe recipe, unsigned threads) {
    unsigned size = 1U << random_between(recipe.random, 0, 3), most = (unsigned)LINE_SIZE / size;
    unsigned per_line =
        random_chance(recipe.random, 0.5) ? most : random_between(recipe.random, 2, most);
    enum operation operation = draw_update(recipe);
    double work = draw_work(recipe);
    for (unsigned i = 0; i < threads; i++) {
        uint64_t offset = recipe.padded
                              ? i * LINE_SIZE
                              : i / per_line * LINE_SIZE + i % per_line * (most / per_line) * size;
        loop_add_access(main_loop(program, i, FUNCTION_WORKER, work), operation, PLANTED + offset,
                        size);
    }
}

static struct program *counters(struct recipe recipe) {
    struct program *program = program_new(recipe.threads);
    add_counters(program, recipe, recipe.threads);
    bool one_to_a_cpu = random_chance(recipe.random, 0.25) && recipe.threads <= recipe.cpus;
    for (unsigned i = 0; one_to_a_cpu && i < recipe.threads; i++)
        program->threads[i].pinned_cpu = i + 1;
    return program;
}

static struct program *readers_and_a_writer(struct recipe recipe, double writer_work) {
    struct program *program = program_new(recipe.threads);
    unsigned writer = random_between(recipe.random, 0, recipe.threads - 1);
    double work = draw_work(recipe);
    for (unsigned i = 0; i < recipe.threads; i++)
        loop_add_access(main_loop(program, i, FUNCTION_WORKER, work), OPERATION_LOAD, PLANTED,
                        WORD_SIZE);
    loop_add_access(main_loop(program, writer, FUNCTION_NEIGHBOUR, writer_work), OPERATION_STORE,
                    PLANTED + draw_offset(recipe, 1), WORD_SIZE);
    return program;
}

static struct program *many_readers(struct recipe recipe) {
    return readers_and_a_writer(recipe, random_scale(recipe.random, 20, 2000));
}

static struct program *rare_neighbour(struct recipe recipe) {
    return readers_and_a_writer(recipe, random_scale(recipe.random, 2, 50) * MILLISECOND);
}

/* Each pair of threads has a table, and each of the two a field of its records. */
static struct program *records(struct recipe recipe) {
    struct program *program = program_new(recipe.threads & ~1U);
    unsigned count = (unsigned)random_scale(recipe.random, 8, 2048);
    uint64_t offsets[] = {0, draw_offset(recipe, 1)}, spacing = LINE_SIZE << recipe.padded;
    enum operation operations[2] = {draw_update(recipe)};
    operations[1] = random_chance(recipe.random, 0.3) ? OPERATION_LOAD : operations[0];
    double work = draw_work(recipe);
    for (unsigned i = 0; i < program->thread_count; i++) {
        struct loop_access *access =
            loop_add_access(main_loop(program, i, FUNCTION_WORKER + i % 2, work), operations[i % 2],
                            PLANTED + i / 2 * MIB + offsets[i % 2], WORD_SIZE);
        access->elements = count;
        access->spacing = spacing;
    }
    return program;
}

/* Every thread has a costly line and a cold table of its own, and some share one line falsely. */
static struct program *needle(struct recipe recipe) {
    struct program *program = program_new(recipe.threads);
    unsigned most = MIN(recipe.threads, LINE_SIZE);
    unsigned sharers = random_between(recipe.random, MAX(most / 4, 2), most);
    unsigned size = sharers > 16 ? 1 : 4;
    double work = random_scale(recipe.random, 3, 60);
    add_bystanders(program, recipe, 0);
    for (unsigned i = 0; i < recipe.threads; i++)
        program->threads[i].loops[LOOP_MAIN].work = work;
    for (unsigned i = 0; i < sharers; i++)
        loop_add_access(&program->threads[i * (recipe.threads / sharers)].loops[LOOP_MAIN],
                        OPERATION_UPDATE, PLANTED + i * (recipe.padded ? LINE_SIZE : size), size);
    return program;
}

static struct program *one_phase(struct recipe recipe) {
    struct program *program = program_new(recipe.threads);
    add_bystanders(program, recipe, 0);
    for (unsigned i = 0; i < recipe.threads; i++)
        program->threads[i].loops[LOOP_OTHER] = program->threads[i].loops[LOOP_MAIN];
    add_counters(program, recipe, recipe.threads);
    double length = g_rand_double_range(recipe.random, 0.1, 0.4);
    program->phase_start = g_rand_double_range(recipe.random, 0, 1 - length);
    program->phase_end = program->phase_start + length;
    return program;
}

static void add_critical_section(struct loop *loop, uint64_t line) {
    loop_add_access(loop, OPERATION_LOCK, line, 4);
    loop_add_access(loop, OPERATION_UPDATE, line + WORD_SIZE, WORD_SIZE);
    loop_add_access(loop, OPERATION_UNLOCK, line, 4);
}

static struct program *all_on_one_line(struct recipe recipe, unsigned threads, uint64_t line,
                                       enum operation operation) {
    struct program *program = program_new(threads);
    double work = draw_work(recipe);
    for (unsigned i = 0; i < threads; i++) {
        struct loop *loop = main_loop(program, i, FUNCTION_WORKER, work);
        if (operation == OPERATION_LOCK)
            add_critical_section(loop, line);
        else
            loop_add_access(loop, operation, line, WORD_SIZE);
    }
    return program;
}

static struct program *beside_true_sharing(struct recipe recipe) {
    unsigned threads = MAX(recipe.threads, 3);
    enum operation operation =
        random_chance(recipe.random, 0.5) ? OPERATION_LOCK : OPERATION_ATOMIC;
    struct program *program = all_on_one_line(recipe, threads, PLANTED, operation);
    unsigned readers = random_between(recipe.random, 1, CLAMP(threads / 4, 1, 16));
    uint64_t field = PLANTED + draw_offset(recipe, 2);
    double work = draw_work(recipe);
    for (unsigned i = threads - readers; i < threads; i++)
        loop_add_access(main_loop(program, i, FUNCTION_NEIGHBOUR, work), OPERATION_LOAD, field,
                        WORD_SIZE);
    return program;
}

static struct program *sleepers(struct recipe recipe) {
    struct program *program = counters(recipe);
    double burst = random_scale(recipe.random, 0.5, 20) * MILLISECOND;
    double sleep = burst * random_scale(recipe.random, 0.05, 1);
    for (unsigned i = 0; i < recipe.threads; i++) {
        program->threads[i].burst = burst;
        program->threads[i].sleep = sleep;
    }
    return program;
}

static struct program *shared_atomic(struct recipe recipe) {
    return all_on_one_line(recipe, recipe.threads, SHARED, OPERATION_ATOMIC);
}

static struct program *spinlock(struct recipe recipe) {
    return all_on_one_line(recipe, recipe.threads, SHARED, OPERATION_LOCK);
}

static struct program *read_only(struct recipe recipe) {
    struct program *program = program_new(recipe.threads);
    unsigned lines = (unsigned)random_scale(recipe.random, 1, 64);
    double work = random_scale(recipe.random, 1, 30);
    for (unsigned i = 0; i < recipe.threads; i++)
        loop_add_access(main_loop(program, i, FUNCTION_WORKER, work), OPERATION_LOAD,
                        SHARED + i % 8 * WORD_SIZE, WORD_SIZE)
            ->elements = lines;
    return program;
}

/* The team's threads each have a word of the same lines, so only the turns keep them apart. */
static struct program *team(struct recipe recipe, struct turns turns) {
    turns.threads = random_between(recipe.random, 2, MIN(recipe.threads, MOST_TEAM));
    bool alone = random_chance(recipe.random, 0.5);
    struct program *program =
        program_new(alone ? turns.threads : MIN(recipe.threads, 2 * turns.threads));
    program->turns = turns;
    enum operation operation = draw_update(recipe);
    double work = random_scale(recipe.random, 3, 100);
    for (unsigned i = 0; i < turns.threads; i++) {
        loop_add_access(main_loop(program, i, FUNCTION_WORKER, work), operation,
                        PLANTED + i * WORD_SIZE, WORD_SIZE)
            ->elements = (unsigned)(turns.buffer_size / LINE_SIZE);
        loop_add_access(program_set_loop(program, i, LOOP_OTHER, FUNCTION_SPIN, 10), OPERATION_LOAD,
                        SHARED, 4);
    }
    add_bystanders(program, recipe, turns.threads);
    return program;
}

static struct program *taking_turns(struct recipe recipe, bool spinning, bool long_turns) {
    double length = long_turns ? random_scale(recipe.random, 0.3, 30) * MILLISECOND
                               : random_scale(recipe.random, 5, 100) * MICROSECOND;
    return team(recipe, (struct turns){0, 1, LINE_SIZE, length, spinning});
}

static struct program *short_spinning_turns(struct recipe recipe) {
    return taking_turns(recipe, true, false);
}

static struct program *long_spinning_turns(struct recipe recipe) {
    return taking_turns(recipe, true, true);
}

static struct program *short_blocking_turns(struct recipe recipe) {
    return taking_turns(recipe, false, false);
}

static struct program *long_blocking_turns(struct recipe recipe) {
    return taking_turns(recipe, false, true);
}

static struct program *handed_over(struct recipe recipe) {
    struct turns turns = {.buffers = random_between(recipe.random, 2, 16)};
    turns.buffer_size = (uint64_t)random_scale(recipe.random, 1, 256) * LINE_SIZE;
    turns.length = random_scale(recipe.random, 50, 5000) * MICROSECOND;
    turns.spinning = random_chance(recipe.random, 0.5);
    return team(recipe, turns);
}

static struct program *pinned_together(struct recipe recipe) {
    struct program *program = program_new(MIN(recipe.threads, 2 * MOST_TEAM));
    add_counters(program, recipe, program->thread_count);
    uint32_t cpu = random_between(recipe.random, 1, recipe.cpus);
    for (unsigned i = 0; i < program->thread_count; i++)
        program->threads[i].pinned_cpu = cpu;
    return program;
}

const struct scenario scenarios[] = {
    {"counters", counters, .has_bug = true},
    {"many-readers", many_readers, .has_bug = true},
    {"records", records, .has_bug = true},
    {"needle", needle, .has_bug = true},
    {"one-phase", one_phase, .has_bug = true},
    {"beside-true-sharing", beside_true_sharing, .has_bug = true},
    {"sleepers", sleepers, .has_bug = true},
    {"counters-padded", counters, .padded = true},
    {"many-readers-padded", many_readers, .padded = true},
    {"records-padded", records, .padded = true},
    {"needle-padded", needle, .padded = true},
    {"one-phase-padded", one_phase, .padded = true},
    {"beside-true-sharing-padded", beside_true_sharing, .padded = true},
    {"sleepers-padded", sleepers, .padded = true},
    {"shared-atomic", shared_atomic, .has_bug = false},
    {"spinlock", spinlock, .has_bug = false},
    {"read-only", read_only, .has_bug = false},
    {"short-spinning-turns", short_spinning_turns, .has_bug = false},
    {"long-spinning-turns", long_spinning_turns, .has_bug = false},
    {"short-blocking-turns", short_blocking_turns, .has_bug = false},
    {"long-blocking-turns", long_blocking_turns, .has_bug = false},
    {"handed-over", handed_over, .has_bug = false},
    {"pinned-together", pinned_together, .has_bug = false},
    {"rare-neighbour", rare_neighbour, .has_bug = false},
};
const unsigned scenario_count = COUNT_OF(scenarios);

const struct scenario *scenario_find(const char *name) {
    for (unsigned i = 0; i < scenario_count; i++) {
        if (strcmp(scenarios[i].name, name) == 0)
            return &scenarios[i];
    }
    return NULL;
}
