#include "analyzer/readers/perf/perf_data.h"
#include "tests/fuzz/consumers.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("fuzzed", 0);
    if (pwrite(file, data, size, 0) != (ssize_t)size)
        abort();
    struct profile *profile = profile_new("fuzzed");
    bool read = perf_data_read(profile, file, fuzz_sink(profile), NULL);
    profile->event_names = read ? profile->event_names : "";
    fuzz_finish(profile, size);
    close(file);
    return 0;
}
