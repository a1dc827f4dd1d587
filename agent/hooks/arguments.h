/* prctl() and syscall() are variadic, and pass on as many arguments as any call can have. */
#pragma once

#include "linesman/basics.h"

#include <stdarg.h>

#define PRCTL_ARGUMENTS 4
#define SYSCALL_ARGUMENTS 6

#define TAKE_ARGUMENTS(array, last)                                                                \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, last);                                                                      \
        for (size_t i = 0; i < COUNT_OF(array); i++)                                               \
            (array)[i] = va_arg(rest, long);                                                       \
        va_end(rest);                                                                              \
    } while (0)
