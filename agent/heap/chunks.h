/* Finds an untracked block in glibc's heap, from the sizes that lie between the blocks. */
#pragma once

#include "agent/maps/blocks.h"

/* How far before an address the search begins. Its block must be well within that. */
#define CHUNK_SEARCH_SIZE (8 * KIB)

/* Gives only the start, and the size that the block has room for. Fails if in doubt. */
bool chunks_find(uint64_t address, struct block *block);
