#include "agent/unwind/imports.h"

#include "agent/base/linkage.h"
#include "agent/base/pages.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static long succeed(void) {
    return 0;
}

static long fail(void) {
    return -1;
}

static void *map_privately(void *address, size_t size) {
    (void)address;
    return pages_map(size) ?: MAP_FAILED;
}

/* Since 1.8, libunwind maps its memory through syscall(). */
static long map_or_fail(long number, void *address, size_t size) {
    return number == SYS_mmap ? (long)map_privately(address, size) : fail();
}

static void *allocate_array(size_t count, size_t size) {
    return pages_map(count * size);
}

/* Each of libunwind's pools keeps a quarter of a page in reserve. If mapping fails, that comes from
 * a static array of 16 KiB, which pages of 64 KiB would overrun. */
static int small_page_size(void) {
    return 4 * KIB;
}

static long configuration(int name) {
    return name == _SC_PAGESIZE ? small_page_size() : fail();
}

void *unwinder_import(const char *name, bool weak) {
    const struct {
        const char *prefix;
        void *replacement; /* NULL for libc's own */
    } offered[] = {{"malloc", pages_map},
                   {"calloc", allocate_array},
                   {"mmap", map_privately},
                   {"syscall", map_or_fail},
                   {"getpagesize", small_page_size},
                   {"sysconf", configuration},
                   {"pthread_", succeed},
                   {"sig", succeed},
                   {"mem", NULL},
                   {"str", NULL},
                   {"__mem", NULL},
                   {"__str", NULL},
                   {"__errno_location", NULL}};
    for (size_t i = 0; i < COUNT_OF(offered) && !weak; i++) {
        if (strncmp(name, offered[i].prefix, strlen(offered[i].prefix)) == 0)
            return offered[i].replacement ?: linkage_find_in_libc(name);
    }
    return weak ? NULL : (void *)fail;
}
