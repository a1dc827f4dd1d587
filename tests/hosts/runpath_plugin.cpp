// dlopen must use the caller's RUNPATH and move the heap as it always does, and a plugin's own
// operator new must stay its own.
// needs: plugin
// flags: -Wl,--as-needed
#include "host.h"
#include <dlfcn.h>

#ifdef LIBRARY
static int own_calls;

void *operator new(size_t size) {
    own_calls++;
    return malloc(size);
}

void operator delete(void *block) noexcept {
    free(block);
}

extern "C" int plugin_calls(void) {
    void *(*volatile allocate)(size_t) = operator new;
    operator delete(allocate(8));
    try {
        throw 1;
    } catch (int) {
        return own_calls;
    }
}
#else
int main() {
    run_pair(burner);
    for (const char *name :
         (const char *[]){"librunpath_plugin.so", "libresolv.so.2", "libanl.so.1"}) {
        void *library = dlopen(name, RTLD_NOW);
        CHECK(library != nullptr);
        void *calls = dlsym(library, "plugin_calls");
        printf("%s: calls %d, page offset %lu\n", name, calls ? ((int (*)())calls)() : -1,
               (unsigned long)((uintptr_t)keep(malloc(5000)) % PAGE));
    }
    return 0;
}
#endif
