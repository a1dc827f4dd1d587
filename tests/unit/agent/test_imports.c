#include "agent/unwind/imports.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define IMPORT(name) ((__typeof__(&(name)))unwinder_import(#name, false))

TEST(memory_is_the_only_system_call) {
    const size_t size = 65536;
    char *memory = (char *)IMPORT(syscall)(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    assert_int_equal(++memory[size - 1], 1);
    assert_int_equal(IMPORT(syscall)(SYS_getpid), -1);
}

TEST(pages_are_small_on_every_kernel) {
    assert_ptr_not_equal(IMPORT(getpagesize), getpagesize);
    assert_ptr_not_equal(IMPORT(sysconf), sysconf);
    assert_int_equal(IMPORT(getpagesize)(), 4096);
    assert_int_equal(IMPORT(sysconf)(_SC_PAGESIZE), 4096);
}

RUN_TESTS(NULL, CASE(memory_is_the_only_system_call), CASE(pages_are_small_on_every_kernel))
