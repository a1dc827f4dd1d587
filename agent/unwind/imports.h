/* What the private copy of libunwind gets in place of libc: the string functions and memory. Its
 * pipe, its files and its locks are not needed for reading unwind tables, and so everything else
 * fails or does nothing. */
#pragma once

#include <stdbool.h>

void *unwinder_import(const char *name, bool weak);
