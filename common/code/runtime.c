#include "common/code/runtime.h"

#include "common/system/files.h"

#include <string.h>

bool is_runtime_library(const char *path) {
    static const char *const prefixes[] = {
        "libc.so",     "libc-",       "ld-linux",    "libpthread", "libm.so", "libstdc++",
        "libc++",      "libgcc_s",    "libatomic",   "libgomp",    "libomp",  "libstd-",
        "libjemalloc", "libtcmalloc", "libmimalloc", "linux-vdso", "[vdso]",  "libagent.so"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (path && strncmp(path_basename(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}
