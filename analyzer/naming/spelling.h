/* Writes what a pointer points at as a source-level name. */
#pragma once

#include "analyzer/naming/pointers.h"

/* The path to `size` bytes there. Fails where that would be a guess. */
bool pointer_path(const struct pointer *pointer, uint64_t size, struct path *path);

/* Such as "pool[3].lock", "struct ring::head" or "counts[]". NULL if it would name nothing of the
 * user's. */
const char *spell_pointer(struct namer *namer, const struct pointer *pointer,
                          const struct path *path, bool indices);
