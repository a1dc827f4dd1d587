#include "tests/simulator/program.h"

#define UPDATE (ACCESS_READ | ACCESS_WRITE)

struct program *program_new(unsigned thread_count) {
    struct program *program = g_new(struct program, 1);
    *program = (struct program){.thread_count = thread_count,
                                .threads = g_new0(struct program_thread, thread_count),
                                .phase_end = 1};
    return program;
}

void program_free(struct program *program) {
    if (program)
        g_free(program->threads);
    g_free(program);
}

struct loop *program_set_loop(struct program *program, unsigned thread, unsigned kind,
                              unsigned function, double work) {
    struct loop *loop = &program->threads[thread].loops[kind];
    *loop = (struct loop){.function = CODE_START + function * FUNCTION_SIZE, .work = work};
    return loop;
}

struct loop_access *loop_add_access(struct loop *loop, enum operation operation, uint64_t address,
                                    unsigned size) {
    static const struct {
        uint16_t flags;
        double time;
    } operations[] = {[OPERATION_LOAD] = {ACCESS_READ, 1},
                      [OPERATION_STORE] = {ACCESS_WRITE, 0.5},
                      [OPERATION_UPDATE] = {UPDATE, 2},
                      [OPERATION_ATOMIC] = {UPDATE | ACCESS_ATOMIC, 6},
                      [OPERATION_LOCK] = {UPDATE | ACCESS_ATOMIC | ACCESS_EXCHANGE, 6},
                      [OPERATION_UNLOCK] = {ACCESS_WRITE, 0.5}};
    g_assert(loop->access_count < MOST_LOOP_ACCESSES);
    struct loop_access *access = &loop->accesses[loop->access_count++];
    *access = (struct loop_access){.operation = operation,
                                   .address = address,
                                   .size = size,
                                   .elements = 1,
                                   .spacing = LINE_SIZE,
                                   .time = operations[operation].time,
                                   .instruction =
                                       loop->function + loop->access_count * 4 * INSTRUCTION_SIZE,
                                   .flags = operations[operation].flags};
    loop->has_atomic |= (access->flags & ACCESS_ATOMIC) != 0;
    return access;
}

unsigned program_count_stores(const struct program *program, uint64_t function) {
    unsigned stores = 0;
    for (unsigned thread = 0; thread < program->thread_count; thread++) {
        for (unsigned kind = 0; kind < LOOP_KINDS; kind++) {
            const struct loop *loop = &program->threads[thread].loops[kind];
            for (unsigned i = 0; loop->function == function && i < loop->access_count; i++)
                stores |= loop->accesses[i].flags & ACCESS_WRITE ? 1U << i : 0;
        }
    }
    return (unsigned)__builtin_popcount(stores);
}
