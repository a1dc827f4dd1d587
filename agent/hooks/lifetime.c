/* The start and the end of the process. */
#include "agent/base/detour.h"
#include "agent/base/linkage.h"
#include "agent/heap/isolation.h"
#include "agent/hooks/next.h"
#include "agent/hooks/other_allocators.h"
#include "agent/session/session.h"

#include <elf.h>
#include <errno.h>

/* An executable that takes calloc's address exports a stub for it, which is no definition. */
static bool hooks_come_first(void) {
    Dl_info found, agent;
    void *symbol = NULL;
    return !dladdr1(dlsym(RTLD_DEFAULT, "calloc"), &found, &symbol, RTLD_DL_SYMENT) || !symbol ||
           ((Elf64_Sym *)symbol)->st_shndx == SHN_UNDEF ||
           (dladdr((void *)hooks_come_first, &agent) && found.dli_fbase == agent.dli_fbase);
}

/* The agent is linked with -z initfirst, so that it sees what other constructors allocate and
 * start. That is before libc has set `environ`. */
__attribute__((constructor)) static void at_start(int argc, char **argv, char **environment) {
    (void)argv;
    next();
    int saved_errno = errno;
    pthread_t outer = detour_begin();
    void *create_thread = linkage_find_in_libc("pthread_create");
    struct session_start start = {argc, environment, create_thread, hooks_come_first(),
                                  linkage_is_in_libc(next()->malloc)};
    session_begin(&start);
    if (!start.has_glibc_heap && (session_is_active() || isolation_line_size))
        other_allocators_hook();
    detour_end(outer);
    errno = saved_errno;
}

__attribute__((destructor)) static void at_exit(void) {
    session_end(false);
}

HOOK pid_t fork(void) {
    pid_t child = next()->fork();
    session_after_fork();
    return child;
}

HOOK void _exit(int status) {
    session_end(true);
    next()->_exit(status);
    __builtin_unreachable();
}

HOOK void _Exit(int status) {
    _exit(status);
}

/* xz and the GNU tools close stderr just before they exit. */
HOOK int fclose(FILE *stream) {
    if (stream == stderr)
        session_say_goodbye();
    return next()->fclose(stream);
}
