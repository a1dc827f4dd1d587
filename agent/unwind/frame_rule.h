/* Asks libunwind how to get from an instruction's frame to its caller's.
 *
 * libunwind steps once over a make-believe frame whose registers and memory hold tags, and the tags
 * in the result give a rule that is then applied without it. So libunwind never sees a real stack,
 * and runs once for each instruction. Only one thread may be in here at a time. */
#pragma once

#include "linesman/basics.h"

enum frame_base {
    BASE_NONE,      /* the outermost frame, or one that no simple rule describes */
    BASE_STACK,     /* the caller's stack pointer is the stack register + offset */
    BASE_FRAME,     /* ... is the frame register + offset */
    BASE_REALIGNED, /* ... is stored at the frame register + offset */
};

struct frame_rule {
    int64_t offset : 26;
    uint64_t base : 2;
    /* In words from the caller's stack pointer. 0 means "not saved": the return address is then
     * still in the link register. */
    int64_t return_slot : 12, frame_slot : 12;
    uint64_t module : 12; /* left for the caller to fill */
};

/* Where a module's unwind tables are, and whether they might vanish while being read. */
struct unwind_tables {
    uint64_t start, end, eh_frame_header;
    bool may_vanish;
};

bool unwinder_load(void);

struct frame_rule unwinder_rule(const struct unwind_tables *tables, uint64_t pc);
bool unwinder_function(const struct unwind_tables *tables, uint64_t pc, uint64_t *start,
                       uint64_t *end);
