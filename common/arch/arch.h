/* Everything that differs between processors. Registers go by their DWARF numbers.
 *
 * A struct architecture reads code, on any machine. Each folder's native.h and native.c, and the
 * ARCH_ constants, are about the machine that this is compiled for. */
#pragma once

#include "linesman/basics.h"

#include <elf.h>

#if defined(__x86_64__)
#include "common/arch/x86_64/native.h"
#elif defined(__aarch64__)
#include "common/arch/aarch64/native.h"
#else
#error "linesman supports x86-64 and AArch64 only"
#endif

#define NO_REGISTER 0xff
#define MOST_REGISTERS 32

struct registers {
    uint64_t value[MOST_REGISTERS];
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* goes on to the next instruction and does nothing */
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_STOP,
};

enum index_width { INDEX_WHOLE, INDEX_UNSIGNED_HALF, INDEX_SIGNED_HALF };

/* base + index * scale + displacement. A pc-relative address is all in the displacement. */
struct address_form {
    int64_t displacement;
    uint8_t base, index, scale;
    uint8_t index_width; /* enum index_width */
};

struct memory_operand {
    struct address_form address;
    uint16_t size;
    uint8_t flags; /* enum access_flags */
    bool advances; /* a string instruction, which moves its base on and may repeat */
};

/* How an instruction makes the new value of one whole register, where that is simple. */
enum move_kind {
    MOVE_NONE,
    MOVE_VALUE,   /* destination = source */
    MOVE_PAGE,    /* likewise, but the source is only the page of what is meant */
    MOVE_PRODUCT, /* destination = the source's base times its displacement */
    MOVE_LOAD,    /* destination = the word at source */
    MOVE_STORE,   /* the word at source = destination */
};

struct move {
    enum move_kind kind;
    uint8_t destination;
    struct address_form source;
};

struct instruction {
    uint8_t length;
    enum flow flow;
    bool atomic;     /* a read-modify-write that no other thread can come between */
    uint64_t target; /* of a direct branch, jump or call; else 0 */

    /* A scan may leave these empty, but for a MOVE_PAGE. */
    uint32_t written; /* a bit for each register that changes */
    struct move move;
    /* Explicit accesses to data that threads could share. The written one comes first. */
    uint8_t operand_count;
    struct memory_operand operands[2];
};

struct architecture {
    /* Finds the length and the control flow only, which can be several times faster. */
    bool (*scan)(const uint8_t *code, size_t size, uint64_t address,
                 struct instruction *instruction);
    bool (*decode)(const uint8_t *code, size_t size, uint64_t address,
                   struct instruction *instruction);
    uint8_t register_count, stack_register, frame_register, result_register;
    uint32_t call_clobbered;
    uint64_t address_mask;    /* the bits of a pointer that say where it points */
    bool traps_before_access; /* of a watchpoint; otherwise at the next instruction */
    /* If compilers make each atomic a call to a small function, how those are named; else NULL. */
    const char *atomic_helper_prefix;
};

/* The agent is linked with ARCH_NATIVE alone. */
extern const struct architecture x86_64_architecture, aarch64_architecture;

/* NULL for an ELF machine that is not supported. */
static inline const struct architecture *architecture_of(unsigned machine) {
    return machine == EM_X86_64    ? &x86_64_architecture
           : machine == EM_AARCH64 ? &aarch64_architecture
                                   : NULL;
}

/* LINE_SIZE or LONGEST_LINE. */
uint64_t machine_line_size(void);

/* `sampled` holds the registers of ARCH_PERF_REGISTER_MASK, in the kernel's order. */
void registers_from_perf(const uint64_t *sampled, struct registers *registers);

/* Calls function(argument) on the stack that ends at `top`. */
void call_on_stack(void (*function)(void *), void *argument, void *top);

static inline uint32_t register_bit(uint8_t number) {
    return number < MOST_REGISTERS ? 1U << number : 0;
}

static inline uint32_t address_form_registers(const struct address_form *form) {
    return register_bit(form->base) | register_bit(form->index);
}

static inline uint64_t address_form_evaluate(const struct address_form *form,
                                             const struct registers *registers) {
    uint64_t index = form->index == NO_REGISTER ? 0 : registers->value[form->index];
    if (form->index_width != INDEX_WHOLE)
        index = form->index_width == INDEX_SIGNED_HALF ? (uint64_t)(int32_t)index : (uint32_t)index;
    return (uint64_t)form->displacement +
           (form->base == NO_REGISTER ? 0 : registers->value[form->base]) + index * form->scale;
}
