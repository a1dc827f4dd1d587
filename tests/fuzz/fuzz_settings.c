/* Reads its input as a settings file. Every fault must name the file, and the values that result
 * must be ones that the keys accept. */
#include "common/settings/ini_file.h"
#include "common/settings/keys.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_fault(void *context, const char *message) {
    (void)context;
    if (strncmp(message, "fuzzed:", strlen("fuzzed:")) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct settings settings;
    settings_init(&settings);
    struct settings_request request = {.app = "postgres", .alias = "a", .complain = check_fault};
    ini_apply(&request, "fuzzed", (const char *)data, size, &settings);
    for (size_t i = 0; i < key_count(); i++) {
        char value[SETTING_TEXT_SIZE + 2];
        key_format(key_at(i), &settings, value, sizeof value);
    }
    if (settings.frequency > 10000 || settings.max_size < 64 * KIB || settings.source > SOURCE_SPE)
        abort();
    return 0;
}
