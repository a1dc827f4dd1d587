#include "agent/resolve/functions.h"

#include "agent/base/pages.h"
#include "agent/maps/modules.h"
#include "common/code/runtime.h"

#include <errno.h>
#include <string.h>

#define LARGEST_FUNCTION (512 * KIB)
/* A helper's atomic instruction follows a test for whether the processor has it. */
#define HELPER_HEAD_SIZE 24

/* The first function that ends after `pc`. */
static unsigned position_of(const struct functions *functions, uint64_t pc) {
    unsigned low = 0, high = functions->count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (functions->sorted[middle]->end <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void forget_all(struct functions *functions) {
    functions->generation = modules_generation;
    functions->count = 0;
    functions->used = 0;
}

static bool is_atomic_helper(uint64_t start) {
    uint8_t code[HELPER_HEAD_SIZE];
    size_t size = host_read(start, code, sizeof code);
    struct instruction next = {0};
    for (size_t at = 0; !next.atomic && next.flow <= FLOW_BRANCH &&
                        ARCH_NATIVE.scan(code + at, size - at, start + at, &next);)
        at += next.length;
    return next.atomic;
}

/* The runtime's lock routines are known by their atomics, even where those are out of line. */
static void find_outlined_atomics(struct function *function) {
    if (!ARCH_NATIVE.atomic_helper_prefix ||
        !is_runtime_library(module_get(module_at(function->start, ASKER_COLLECTOR))->path))
        return;
    struct instruction next;
    for (uint64_t pc = function->start;
         !function->has_atomic && function_decode(function, pc, &next); pc += next.length)
        function->has_atomic =
            next.flow == FLOW_CALL && next.target && is_atomic_helper(next.target);
}

static struct function *copy_and_scan(struct functions *functions, uint64_t start, uint64_t end) {
    size_t size = end - start;
    size_t edges_offset = roundup(sizeof(struct function) + 2 * size + 1, alignof(max_align_t));
    if (functions->count == MOST_FUNCTIONS ||
        edges_offset + function_most_edges(size) * sizeof(struct edge) >
            FUNCTION_SPACE - functions->used)
        forget_all(functions);

    uint8_t *memory = functions->space + functions->used, *code = memory + sizeof(struct function);
    errno = 0;
    if (host_read(start, code, size) != size) {
        functions->unreadable |= errno == EPERM || errno == ENOSYS || errno == EACCES;
        return NULL;
    }
    struct function *function = (struct function *)memory;
    *function = (struct function){.start = start,
                                  .end = end,
                                  .code = code,
                                  .marks = code + size,
                                  .edges = (struct edge *)(memory + edges_offset),
                                  .architecture = &ARCH_NATIVE};
    function_scan(function);
    find_outlined_atomics(function);
    functions->used +=
        roundup(edges_offset + function->edge_count * sizeof(struct edge), alignof(max_align_t));
    return function;
}

const struct function *functions_find(struct functions *functions, uint64_t pc) {
    if (functions->generation != modules_generation)
        forget_all(functions);
    unsigned position = position_of(functions, pc);
    if (position < functions->count && functions->sorted[position]->start <= pc)
        return functions->sorted[position];

    uint64_t start, end;
    if (functions->unreadable || !module_function(pc, &start, &end) || pc < start || pc >= end ||
        end - start > LARGEST_FUNCTION)
        return NULL;
    struct function *function = copy_and_scan(functions, start, end);
    if (!function)
        return NULL;
    position = position_of(functions, pc);
    memmove(&functions->sorted[position + 1], &functions->sorted[position],
            (functions->count++ - position) * sizeof(void *));
    functions->sorted[position] = function;
    return function;
}
