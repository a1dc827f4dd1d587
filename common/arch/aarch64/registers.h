/* DWARF's numbers, which are also the instruction set's and the kernel's. */
#pragma once

#define AARCH64_FRAME 29
#define AARCH64_LINK 30
#define AARCH64_STACK 31
#define AARCH64_PC 32
#define AARCH64_REGISTER_COUNT 32

/* Loads and stores ignore an address's top byte, so programs may keep a tag there. */
#define AARCH64_ADDRESS_MASK (UINT64_MAX >> 8)
