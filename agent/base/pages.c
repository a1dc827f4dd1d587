#include "agent/base/pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void *map(size_t size, int sharing, int advice) {
    int saved_errno = errno;
    void *address =
        mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address != MAP_FAILED) {
        /* The tables are sparse, and huge pages would make them dense. */
        madvise(address, size, MADV_NOHUGEPAGE);
        if (advice != MADV_NORMAL)
            madvise(address, size, advice);
    }
    errno = saved_errno;
    return address == MAP_FAILED ? NULL : address;
}

void *pages_map(size_t size) {
    return map(size, MAP_PRIVATE, MADV_NORMAL);
}

void *pages_map_wiped_on_fork(size_t size) {
    return map(size, MAP_PRIVATE, MADV_WIPEONFORK);
}

void *pages_map_unforked(size_t size) {
    return map(size, MAP_PRIVATE, MADV_DONTFORK);
}

void *pages_map_shared(size_t size) {
    return map(size, MAP_SHARED, MADV_NORMAL);
}

void pages_unmap(void *pages, size_t size) {
    if (pages)
        munmap(pages, size);
}

size_t host_read(uint64_t address, void *buffer, size_t size) {
    struct iovec to = {buffer, size}, from = {(void *)address, size};
    /* The tid, because the pid has no memory once the main thread has left by pthread_exit(). */
    long count = syscall(SYS_process_vm_readv, gettid(), &to, 1, &from, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}
