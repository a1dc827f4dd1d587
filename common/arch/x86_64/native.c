#include "common/arch/arch.h"

void registers_from_perf(const uint64_t *sampled, struct registers *registers) {
    /* The kernel's order is ax, bx, cx, dx; DWARF's is ax, dx, cx, bx. The rest agree. */
    for (unsigned i = 0; i < ARCH_REGISTER_COUNT; i++)
        registers->value[i] = sampled[i];
    registers->value[1] = sampled[3];
    registers->value[3] = sampled[1];
}

uint64_t machine_line_size(void) {
    return LINE_SIZE;
}

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        ".cfi_startproc\n"
        "    push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    mov %rdi, %rax\n"
        "    mov %rsi, %rdi\n"
        "    call *%rax\n"
        "    leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection\n");
