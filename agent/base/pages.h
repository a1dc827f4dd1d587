/* The agent's memory. None of it comes from the host's heap. */
#pragma once

#include "linesman/basics.h"

#define SMALLEST_PAGE (4 * KIB)

/* Zeroed memory that costs nothing until it is touched, or NULL. Both keep errno. */
void *pages_map(size_t size);
/* As pages_map(), but absent from forked children. */
void *pages_map_unforked(size_t size);
/* A child finds them all zeros. */
void *pages_map_wiped_on_fork(size_t size);
/* A child shares them. */
void *pages_map_shared(size_t size);
void pages_unmap(void *pages, size_t size);

/* Copies host memory that may have been unmapped. Returns how many bytes could be read. */
size_t host_read(uint64_t address, void *buffer, size_t size);
