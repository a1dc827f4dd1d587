#include "agent/hooks/next.h"

#include "agent/base/detour.h"
#include "agent/base/linkage.h"

struct next_functions next_functions, libc_functions;
bool next_is_resolved;

void next_resolve(void) {
    linkage_bind_to_libc();
#define RESOLVE_IN_LIBC(name) libc_functions.name = linkage_find_in_libc(#name);
    OWN_CALLS(RESOLVE_IN_LIBC)
    pthread_t outer = detour_begin();
#define RESOLVE(name) next_functions.name = dlsym(RTLD_NEXT, #name);
    HOOKED_FUNCTIONS(RESOLVE)
    next_is_resolved = true;
    detour_end(outer);
}
