/* Copies of the functions that samples fall in, scanned and ready to step through. */
#pragma once

#include "common/code/function.h"

#include <stdalign.h>

#define MOST_FUNCTIONS 4096
#define FUNCTION_SPACE (4 * MIB)

struct functions {
    unsigned generation, count;
    size_t used;
    bool unreadable; /* the kernel refuses to read the process's own code */
    struct function *sorted[MOST_FUNCTIONS];
    alignas(max_align_t) uint8_t space[FUNCTION_SPACE];
};

/* NULL for code without unwind tables. The result lasts until the next call. */
const struct function *functions_find(struct functions *functions, uint64_t pc);
