#include "analyzer/readers/agent/locate.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/readers/agent/directory.h"
#include "analyzer/readers/agent/frames.h"
#include "common/recording/home.h"
#include "common/system/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_recording(const char *path) {
    g_autoptr(GPtrArray) processes = directory_list(path, PROCESS_DIRECTORY_PREFIX);
    return directory_has(path, MANIFEST_FILE) ||
           (processes->len && directory_has(processes->pdata[0], PROCESS_FILE));
}

static bool take_wall_time(void *time, uint64_t thread, const struct record *record) {
    (void)thread;
    if (record->type == RECORD_MANIFEST)
        *(uint64_t *)time = record->manifest.wall_time;
    return false;
}

/* By the time in the manifest, since copying a directory changes its file times. */
static char *latest_in(const char *directory) {
    g_autoptr(GPtrArray) paths = directory_list(directory, "");
    struct frame_reader *frames = frame_reader_new();
    const char *latest = NULL, *fault;
    uint64_t latest_time = 0;
    EACH_POINTER (char, path, paths) {
        uint64_t time = 0;
        g_autofree char *manifest = g_build_filename(path, MANIFEST_FILE, NULL);
        g_autoptr(GBytes) bytes = file_load(manifest, &fault);
        if (bytes)
            frames_read(frames, bytes_in(bytes), take_wall_time, &time);
        /* A damaged recording must not be passed over for an older one. */
        struct stat status;
        if (!time && is_recording(path) && stat(path, &status) == 0)
            time = modification_time(&status);
        if (time > latest_time && !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            latest_time = time;
            latest = path;
        }
    }
    frame_reader_free(frames);
    return g_strdup(latest);
}

#define NOTHING_RECORDED                                                                           \
    "Static and set-uid programs ignore LD_PRELOAD; 'linesman record -- COMMAND' checks for that"

static bool locate_latest(char **path, GError **error) {
    char home[HOME_PATH_SIZE];
    home_path(home);
    int directory = directory_open_own(home, false);
    char target[PATH_MAX];
    bool found = directory >= 0 && link_read(directory, LATEST_LINK, target, sizeof target);
    if (directory >= 0)
        close(directory);
    if (!found)
        return FAIL(error, "this user has no recording yet. " NOTHING_RECORDED);
    if (!is_recording(target))
        return FAIL(error, "the latest recording, %s, has been moved or deleted", target);
    *path = g_strdup(target);
    return true;
}

static bool locate_named(const char *input, char **path, GError **error) {
    if (access(input, F_OK) != 0)
        return FAIL(error, "cannot open %s: %s", input, g_strerror(errno));
    if (!g_file_test(input, G_FILE_TEST_IS_DIR)) {
        *path = g_strdup(input);
        return true;
    }
    if (access(input, R_OK | X_OK) != 0)
        return FAIL(error, "cannot open %s: %s", input, g_strerror(errno));
    *path = is_recording(input) ? g_strdup(input) : latest_in(input);
    return *path ||
           FAIL(error, "%s holds no recording. If its folders do, name those. " NOTHING_RECORDED,
                input);
}

char *recording_locate(const char *input, GError **error) {
    char *path = NULL;
    return (input ? locate_named(input, &path, error) : locate_latest(&path, error)) ? path : NULL;
}
