/* What the parts of the decoder share. The classes and fields are those of "A64 instruction set
 * encoding" in the Arm Architecture Reference Manual. */
#pragma once

#include "common/arch/aarch64/registers.h"
#include "common/arch/arch.h"

#include <string.h>

#define INSTRUCTION_SIZE 4

struct encoded {
    uint32_t word;
    uint64_t address;
    const uint8_t *rest; /* the code after it */
    size_t rest_size;
};

struct instruction_class {
    uint32_t mask, value;
    void (*describe)(const struct encoded *encoded, struct instruction *instruction);
};

/* Describes a load or store. Returns false if the instruction is of another class. */
bool aarch64_describe_memory(const struct encoded *encoded, struct instruction *instruction);

static inline bool describe_by_class(const struct instruction_class *classes, size_t count,
                                     const struct encoded *encoded,
                                     struct instruction *instruction) {
    for (size_t i = 0; i < count; i++) {
        if ((encoded->word & classes[i].mask) == classes[i].value) {
            classes[i].describe(encoded, instruction);
            return true;
        }
    }
    return false;
}

static inline uint32_t word_from(const uint8_t *code) {
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

static inline uint32_t field(uint32_t word, unsigned high, unsigned low) {
    return word >> low & ((2U << (high - low)) - 1);
}

static inline bool flag(uint32_t word, unsigned bit) {
    return word >> bit & 1;
}

static inline int64_t signed_field(uint32_t word, unsigned high, unsigned low) {
    return (int64_t)field(word, high, low) - ((int64_t)flag(word, high) << (high - low + 1));
}

/* Number 31 is the stack pointer in some places, and zero in the others. */
static inline uint8_t register_or_stack(uint32_t word, unsigned low) {
    return (uint8_t)field(word, low + 4, low);
}

static inline uint8_t register_or_zero(uint32_t word, unsigned low) {
    uint8_t number = register_or_stack(word, low);
    return number == AARCH64_STACK ? NO_REGISTER : number;
}

static inline struct address_form offset_from(uint8_t base, int64_t offset) {
    return (struct address_form){offset, base, NO_REGISTER, 0, INDEX_WHOLE};
}

/* Rn plus Rm, which is extended from 32 bits or whole, and then shifted. */
static inline struct address_form extended_sum(uint32_t word, unsigned shift) {
    enum index_width width = flag(word, 13)   ? INDEX_WHOLE
                             : flag(word, 15) ? INDEX_SIGNED_HALF
                                              : INDEX_UNSIGNED_HALF;
    return (struct address_form){0, register_or_stack(word, 5), register_or_zero(word, 16),
                                 (uint8_t)(1U << shift), width};
}
