#include "agent/hooks/next.h"

#include "agent/base/detour.h"

struct next_functions next_functions;
bool next_is_resolved;

void next_resolve(void) {
    pthread_t outer = detour_begin();
#define RESOLVE(name) next_functions.name = dlsym(RTLD_NEXT, #name);
    HOOKED_FUNCTIONS(RESOLVE)
    next_is_resolved = true;
    detour_end(outer);
}
