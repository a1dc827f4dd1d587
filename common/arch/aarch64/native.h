#pragma once

#include "common/arch/aarch64/registers.h"

#include <linux/audit.h>
#include <stdint.h>

#define ARCH_NATIVE aarch64_architecture
#define ARCH_ELF_MACHINE EM_AARCH64
#define ARCH_AUDIT AUDIT_ARCH_AARCH64
#define ARCH_ACCESS_CALL SYS_faccessat /* what access() makes */

#define ARCH_REGISTER_COUNT AARCH64_REGISTER_COUNT
#define ARCH_FRAME_REGISTER AARCH64_FRAME
#define ARCH_LINK_REGISTER AARCH64_LINK
#define ARCH_STACK_REGISTER AARCH64_STACK
#define ARCH_PC_REGISTER AARCH64_PC
/* x0 to x30 and sp, from asm/perf_regs.h. */
#define ARCH_PERF_REGISTER_MASK 0xffffffffULL
#define ARCH_ADDRESS_MASK AARCH64_ADDRESS_MASK
/* A frame that alloca() grows can leave an earlier call's return addresses in their old places. */
#define ARCH_FRAMES_HIDE_THEIR_SIZE true
#define ARCH_SIGNS_RETURN_ADDRESSES true

#define ARCH_RELOCATION_RELATIVE R_AARCH64_RELATIVE
#define ARCH_RELOCATION_GLOBAL R_AARCH64_GLOB_DAT
#define ARCH_RELOCATION_CALL R_AARCH64_JUMP_SLOT
#define ARCH_RELOCATION_ABSOLUTE R_AARCH64_ABS64
#define ARCH_RELOCATION_TLS_MODULE R_AARCH64_TLSDESC

/* Only the processor knows how many bits a signature takes. The instruction is xpaclri, which does
 * nothing on one that cannot sign. */
static inline uint64_t plain_return_address(uint64_t saved) {
    register uint64_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link;
}
