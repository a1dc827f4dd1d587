/* A shared AddressSanitizer exits at its start unless it is the first library, lest an earlier one
 * keep calls from it. The agent passes them all on, so it hides from that check. Supplying
 * __asan_default_options() instead would not reach a program that has its own. */
#include "agent/base/linkage.h"

#include <dlfcn.h>
#include <link.h>

/* The program would start it next, from its .preinit_array. The check skips a library without a
 * name, and so still objects to any other that comes first. */
__attribute__((constructor(101))) static void start_address_sanitizer(void) {
    void (*start)(void) = linkage_find_next("__asan_init");
    struct dl_find_object agent;
    if (!start || _dl_find_object((void *)start_address_sanitizer, &agent) != 0)
        return;
    char nameless[] = "", *name = agent.dlfo_link_map->l_name;
    agent.dlfo_link_map->l_name = nameless;
    start();
    agent.dlfo_link_map->l_name = name;
}
