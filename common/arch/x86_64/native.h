#pragma once

#include "common/arch/x86_64/registers.h"

#include <linux/audit.h>
#include <stdint.h>

#define ARCH_NATIVE x86_64_architecture
#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_ACCESS_CALL SYS_access /* what access() makes */

#define ARCH_REGISTER_COUNT X86_64_REGISTER_COUNT
#define ARCH_FRAME_REGISTER X86_64_FRAME
#define ARCH_LINK_REGISTER NO_REGISTER
#define ARCH_STACK_REGISTER X86_64_STACK
#define ARCH_PC_REGISTER X86_64_PC
/* rax to rsp and r8 to r15, from asm/perf_regs.h. */
#define ARCH_PERF_REGISTER_MASK 0xff00ffULL
#define ARCH_ADDRESS_MASK UINT64_MAX
#define ARCH_FRAMES_HIDE_THEIR_SIZE false
#define ARCH_SIGNS_RETURN_ADDRESSES false

#define ARCH_RELOCATION_RELATIVE R_X86_64_RELATIVE
#define ARCH_RELOCATION_GLOBAL R_X86_64_GLOB_DAT
#define ARCH_RELOCATION_CALL R_X86_64_JUMP_SLOT
#define ARCH_RELOCATION_ABSOLUTE R_X86_64_64
#define ARCH_RELOCATION_TLS_MODULE R_X86_64_DTPMOD64

static inline uint64_t plain_return_address(uint64_t saved) {
    return saved;
}
