/* Types for memory that no symbol covers. Answers are remembered. */
#pragma once

#include "analyzer/naming/pointers.h"

/* What an instruction's memory operand points into. `callers` may be NULL. */
struct pointer infer_from_access(struct namer *namer, uint64_t instruction,
                                 const struct stack *callers);

/* The variable at a distance from the stack pointer of a thread that is at `location`. */
struct pointer infer_from_stack_offset(struct namer *namer, uint64_t location,
                                       const struct stack *callers, int64_t offset);

/* What the start of a heap block points into, from what its allocator's caller does with it. */
struct pointer infer_from_allocation(struct namer *namer, const struct stack *allocation);
