/* Finds the call stack of an allocation, in the allocating thread. */
#pragma once

#include "linesman/basics.h"

/* The pc, stack and frame of the current function's caller. The function must not be inlined. They
 * are three arguments, because a struct would go through memory and stall. */
#define CALLER_FRAME                                                                               \
    (uint64_t) __builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(),                       \
        *(uint64_t *)__builtin_frame_address(0)

/* A stack id, or 0. */
uint32_t allocation_site(uint64_t pc, uint64_t stack, uint64_t frame);

struct caller {
    uint64_t pc;   /* a return address, or 0 */
    uint64_t slot; /* how many words above `stack` it lies, or UINT64_MAX */
};

/* Goes just one frame further out. */
struct caller allocation_caller(uint64_t pc, uint64_t stack, uint64_t frame);
/* The id of the stack of only those two frames, which needs no more unwinding. */
uint32_t allocation_site_briefly(uint64_t pc, struct caller caller);
