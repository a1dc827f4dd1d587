/* Changes to the address space. dlopen() is left alone: a hook would change whose RUNPATH it uses.
 */
#include "agent/hooks/next.h"
#include "agent/maps/call_stacks.h"
#include "agent/session/session.h"

#include <stdarg.h>

static void *note_mapping(void *address, size_t size, int protection, int flags) {
    if (address == MAP_FAILED)
        return address;
    if (flags & MAP_FIXED)
        session_note_unmapping((uint64_t)address, size);
    if ((flags & MAP_SHARED) && (protection & PROT_WRITE))
        session_note_shared_mapping((uint64_t)address, size);
    return address;
}

HOOK void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
    return note_mapping(next()->mmap(hint, size, protection, flags, fd, offset), size, protection,
                        flags);
}

HOOK void *mmap64(void *hint, size_t size, int protection, int flags, int fd, off64_t offset) {
    return note_mapping(next()->mmap64(hint, size, protection, flags, fd, offset), size, protection,
                        flags);
}

HOOK int munmap(void *address, size_t size) {
    int result = next()->munmap(address, size);
    session_note_unmapping((uint64_t)address, size);
    return result;
}

HOOK void *mremap(void *address, size_t size, size_t new_size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = va_arg(rest, void *);
    va_end(rest);
    void *moved = next()->mremap(address, size, new_size, flags, wanted);
    if (moved != MAP_FAILED && session_note_unmapping((uint64_t)address, MAX(size, 1)))
        session_note_shared_mapping((uint64_t)moved, new_size);
    return moved;
}

/* A segment's first byte stands for all of it, since shmdt() takes it away whole. */
HOOK void *shmat(int id, const void *hint, int flags) {
    return note_mapping(next()->shmat(id, hint, flags), 1, flags & SHM_RDONLY ? 0 : PROT_WRITE,
                        MAP_SHARED);
}

HOOK int shmdt(const void *address) {
    int result = next()->shmdt(address);
    session_note_unmapping((uint64_t)address, 1);
    return result;
}

HOOK int dlclose(void *handle) {
    int result = next()->dlclose(handle);
    if (session_is_recording() && modules_notice_unloads())
        call_stacks_forget_rules();
    return result;
}
