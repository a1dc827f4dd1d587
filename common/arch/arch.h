/* Everything that differs between processors. Registers go by their DWARF numbers. */
#pragma once

#include "linesman/basics.h"

#if defined(__x86_64__)
#include "common/arch/x86_64/constants.h"
#else
#error "linesman supports x86-64 only"
#endif

#define NO_REGISTER 0xff

struct registers {
    uint64_t value[ARCH_REGISTER_COUNT];
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* goes on to the next instruction and does nothing */
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_STOP,
};

/* base + index * scale + displacement. A pc-relative address is all in the displacement. */
struct address_form {
    int64_t displacement;
    uint8_t base, index, scale;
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

    /* These are left empty by instruction_scan(). */
    uint32_t written; /* a bit for each register that changes */
    struct move move;
    /* Explicit accesses to data that threads could share. The written one comes first. */
    uint8_t operand_count;
    struct memory_operand operands[2];
};

/* Finds the length and the control flow only, which is several times faster than decoding. */
bool instruction_scan(const uint8_t *code, size_t size, uint64_t address,
                      struct instruction *instruction);
bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *instruction);

/* `sampled` holds the registers of ARCH_PERF_REGISTER_MASK, in the kernel's order. */
void registers_from_perf(const uint64_t *sampled, struct registers *registers);

/* Calls function(argument) on the stack that ends at `top`. */
void call_on_stack(void (*function)(void *), void *argument, void *top);

static inline uint32_t register_bit(uint8_t number) {
    return number < ARCH_REGISTER_COUNT ? 1U << number : 0;
}

static inline uint32_t address_form_registers(const struct address_form *form) {
    return register_bit(form->base) | register_bit(form->index);
}

static inline uint64_t address_form_evaluate(const struct address_form *form,
                                             const struct registers *registers) {
    return (uint64_t)form->displacement +
           (form->base == NO_REGISTER ? 0 : registers->value[form->base]) +
           (form->index == NO_REGISTER ? 0 : registers->value[form->index] * form->scale);
}
