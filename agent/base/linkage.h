/* Finds the symbols of loaded libraries without dlsym(), which allocates when it fails. The
 * executable's allocator must not be called before its runtime is up. */
#pragma once

/* Points the agent's imports at libc itself, past sanitizers and other preloaded libraries. Their
 * wrappers may not be ready yet, may not know the collector's thread, or may fake the time. */
void linkage_bind_to_libc(void);

/* These return NULL if there is none. */
void *linkage_find_in_libc(const char *name);
/* In the first library after the agent that defines it. */
void *linkage_find_next(const char *name);
