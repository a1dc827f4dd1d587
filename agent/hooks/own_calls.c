/* The agent's own calls of functions that it hooks. The linker's --wrap sends them here, and so
 * past both its hooks and those of other libraries. */
#include "agent/hooks/next.h"

#include <stdarg.h>

#define MOST_ARGUMENTS 6

#define TAKE_ARGUMENTS(array, last)                                                                \
    do {                                                                                           \
        va_list rest;                                                                              \
        va_start(rest, last);                                                                      \
        for (size_t i = 0; i < COUNT_OF(array); i++)                                               \
            (array)[i] = va_arg(rest, long);                                                       \
        va_end(rest);                                                                              \
    } while (0)

#define DECLARE_WRAPPER(name) __typeof__(name) __wrap_##name;
OWN_CALLS(DECLARE_WRAPPER)

long __wrap_syscall(long number, ...) {
    long a[MOST_ARGUMENTS];
    TAKE_ARGUMENTS(a, number);
    return libc()->syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

int __wrap_prctl(int option, ...) {
    long a[MOST_ARGUMENTS - 2];
    TAKE_ARGUMENTS(a, option);
    return libc()->prctl(option, a[0], a[1], a[2], a[3]);
}

void *__wrap_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return libc()->mmap(hint, size, protection, flags, fd, offset);
}

int __wrap_munmap(void *address, size_t size) {
    return libc()->munmap(address, size);
}

int __wrap_sched_yield(void) {
    return libc()->sched_yield();
}
