/* Finds and rebinds the symbols of loaded libraries without dlsym(), which allocates when it fails.
 * The executable's allocator must not be called before its runtime is up. Only for start-up. */
#pragma once

#include "linesman/basics.h"

/* Points the agent's imports at libc itself, past sanitizers and other preloaded libraries. Their
 * wrappers may not be ready yet, may not know the collector's thread, or may fake the time. */
void linkage_bind_to_libc(void);

/* These return NULL if there is none. */
void *linkage_find_in_libc(const char *name);
/* In the first library after the agent that defines it. */
void *linkage_find_next(const char *name);

bool linkage_is_in_libc(const void *address);

struct redirection {
    const char *name;
    void *hook;
    void **original; /* filled in, if the library has the function */
};

/* Sends the calls of these functions to their hooks, from modules that are loaded now or later. The
 * library is the one that holds the address. */
void linkage_redirect(const void *in_library, const struct redirection *all, size_t count);
