#include "analyzer/readers/input.h"

#include "analyzer/model/error.h"
#include "analyzer/readers/agent/locate.h"
#include "analyzer/readers/agent/recording.h"
#include "analyzer/readers/perf/parts.h"
#include "analyzer/readers/perf/perf_data.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STANDARD_INPUT "-"

struct profile *input_open(const char *input, GError **error) {
    g_autofree char *path =
        input && (strcmp(input, STANDARD_INPUT) == 0 || is_perf_directory(input))
            ? g_strdup(input)
            : recording_locate(input, error);
    return path ? profile_new(path) : NULL;
}

bool input_read(struct profile *profile, struct sink sink, GError **error) {
    bool is_piped = strcmp(profile->path, STANDARD_INPUT) == 0;
    bool is_directory = !is_piped && g_file_test(profile->path, G_FILE_TEST_IS_DIR);
    if (is_directory && !is_perf_directory(profile->path))
        return recording_read(profile, sink, error);
    g_autofree char *path =
        g_build_filename(profile->path, is_directory ? PERF_DIRECTORY_HEAD : NULL, NULL);
    profile->in_parts = is_directory;
    int descriptor = is_piped ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return FAIL(error, "cannot read %s: %s", path, g_strerror(errno));
    bool read = perf_data_read(profile, descriptor, sink, error);
    close(descriptor);
    return read;
}
