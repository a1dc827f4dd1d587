/* The agent's own calls of functions that it hooks. The linker's --wrap sends them here, and so
 * past both its hooks and those of other libraries. */
#include "agent/hooks/arguments.h"
#include "agent/hooks/next.h"

#define DECLARE_WRAPPER(name) __typeof__(name) __wrap_##name;
OWN_CALLS(DECLARE_WRAPPER)

long __wrap_syscall(long number, ...) {
    long a[SYSCALL_ARGUMENTS];
    TAKE_ARGUMENTS(a, number);
    return libc()->syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

int __wrap_prctl(int option, ...) {
    long a[PRCTL_ARGUMENTS];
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
