#pragma once

#include <stdbool.h>

/* Whether a module is a language's runtime or an allocator, which acts on the user's behalf. */
bool is_runtime_library(const char *path);
