/* Finds the call stack of an allocation, in the allocating thread. */
#pragma once

#include "agent/maps/call_stacks.h"

/* The frame that called the current function, which must not be inlined. */
#define CALLER_FRAME()                                                                             \
    ((struct frame){(uint64_t)__builtin_return_address(0), (uint64_t)__builtin_dwarf_cfa(),        \
                    *(uint64_t *)__builtin_frame_address(0)})

/* A stack id, or 0. */
uint32_t allocation_site(const struct frame *caller);
