#pragma once

/* Hooks what the allocator has beside the C functions. */
void other_allocators_hook(void);
