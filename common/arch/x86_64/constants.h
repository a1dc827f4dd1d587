#pragma once

#include <elf.h>
#include <linux/audit.h>

#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_WATCHPOINTS 4

#define ARCH_REGISTER_COUNT 16
#define ARCH_FRAME_REGISTER 6
#define ARCH_STACK_REGISTER 7
/* rax to rsp and r8 to r15, from asm/perf_regs.h. */
#define ARCH_PERF_REGISTER_MASK 0xff00ffULL
/* rax, rdx, rcx, rsi, rdi and r8 to r11. */
#define ARCH_CALL_CLOBBERED 0x0f37U

#define ARCH_RELOCATION_RELATIVE R_X86_64_RELATIVE
#define ARCH_RELOCATION_GLOBAL R_X86_64_GLOB_DAT
#define ARCH_RELOCATION_CALL R_X86_64_JUMP_SLOT
#define ARCH_RELOCATION_ABSOLUTE R_X86_64_64
#define ARCH_RELOCATION_TLS_MODULE R_X86_64_DTPMOD64
