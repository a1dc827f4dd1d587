#include "common/arch/arch.h"

#include <string.h>

void registers_from_perf(const uint64_t *sampled, struct registers *registers) {
    memcpy(registers->value, sampled, ARCH_REGISTER_COUNT * sizeof *sampled);
}

uint64_t machine_line_size(void) {
    /* Both fields are log2 of a count of 4-byte words. The write-back granule is the longest line
     * of any level, but may be left out. */
    enum { SHORTEST_DATA_LINE = 16, WRITE_BACK_GRANULE = 24 };
    uint64_t cache_type;
    __asm__("mrs %0, ctr_el0" : "=r"(cache_type));
    uint64_t size =
        4U << MAX(cache_type >> SHORTEST_DATA_LINE & 15, cache_type >> WRITE_BACK_GRANULE & 15);
    return size > LINE_SIZE ? LONGEST_LINE : LINE_SIZE;
}

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        ".p2align 2\n"
        "call_on_stack:\n"
        ".cfi_startproc\n"
        "    hint #34\n" /* bti c */
        "    stp x29, x30, [sp, #-16]!\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset x29, -16\n"
        ".cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        ".cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    mov x2, x0\n"
        "    mov x0, x1\n"
        "    blr x2\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], #16\n"
        ".cfi_def_cfa sp, 0\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "    ret\n"
        ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");
