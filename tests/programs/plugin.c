// needs: plugin
// False sharing in a library that is loaded and unloaded, by threads with awkward names.
#include "../cases/case.h"

#include <dlfcn.h>

#ifdef LIBRARY
static alignas(64) atomic_long plugin_counts[2];

void *plugin_work(void *id) {
    pthread_setname_np(pthread_self(), "a\033[2J\"<b>\xff");
    for (long i = 0; i < 40000000; i++)
        plugin_counts[(long)id]++;
    return NULL;
}
#else
int main(void) {
    void *plugin = dlopen("libplugin.so", RTLD_NOW);
    void *(*work)(void *) = plugin ? dlsym(plugin, "plugin_work") : NULL;
    return !work || run_two(work, work) || dlclose(plugin);
}
#endif
