/* DWARF's numbers. */
#pragma once

#define X86_64_FRAME 6
#define X86_64_STACK 7
#define X86_64_PC 16
#define X86_64_REGISTER_COUNT 16
