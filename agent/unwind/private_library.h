/* Maps a shared library without the dynamic loader.
 *
 * libunwind ships in no form that can be linked into the agent, and loading it the usual way shows:
 * its thread-local data makes every pthread_create() allocate more, dlopen() moves the host's later
 * allocations, and its liblzma would stand in for the one that the host meant to load. */
#pragma once

#include "agent/base/dynamic_section.h"

struct private_library {
    char *base;
    struct dynamic_symbols table;
};

/* `import` gives the address of each undefined symbol. Dependencies are not loaded, constructors
 * are not run, and code that uses thread-local data must not be called. */
bool private_library_load(struct private_library *library, const char *path,
                          void *(*import)(const char *name, bool weak));

void *private_library_find(const struct private_library *library, const char *name);
