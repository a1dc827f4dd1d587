#include "analyzer/readers/perf_data.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct profile *profile = profile_new("fuzzed");
    perf_data_parse(profile, (struct bytes){data, size}, 0, 4 * MIB, NULL);
    profile_free(profile);
    return 0;
}
