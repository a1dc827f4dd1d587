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

static bool is_empty(const char *recording) {
    g_autoptr(GPtrArray) processes = directory_list_processes(recording);
    return !processes->len;
}

/* By the time in the manifest, since copying a directory changes its file times. */
static char *latest_in(const char *directory, bool may_be_empty) {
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
        if (time > latest_time && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
            (may_be_empty || !is_empty(path))) {
            latest_time = time;
            latest = path;
        }
    }
    frame_reader_free(frames);
    return g_strdup(latest);
}

static uint64_t time_written(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? modification_time(&status) : 0;
}

static bool was_running_at(const char *recording, uint64_t time) {
    g_autoptr(GPtrArray) processes = directory_list_processes(recording);
    bool written_later = false;
    EACH_POINTER (char, process, processes)
        written_later |= time_written(process, PROCESS_FILE) > time;
    return written_later && time_written(recording, MANIFEST_FILE) <= time;
}

/* A sandboxed helper that cannot see its ancestors begins a recording of its own. If that stays
 * empty, it must not hide the run that it was part of. An empty run that came after stands. */
static char *pass_over_stray(char *latest) {
    if (!latest || !is_empty(latest))
        return latest;
    g_autofree char *parent = g_path_get_dirname(latest), *earlier = latest_in(parent, false);
    if (!earlier || !was_running_at(earlier, time_written(latest, MANIFEST_FILE)))
        return latest;
    g_free(latest);
    return g_steal_pointer(&earlier);
}

#define NOTHING_RECORDED                                                                           \
    "Static and set-uid programs ignore LD_PRELOAD; 'linesman record -- COMMAND' checks for that"

static bool locate_latest(char **path, GError **error) {
    char home[HOME_PATH_SIZE];
    int directory = home_open(false, home);
    char target[PATH_MAX];
    bool found = directory >= 0 && link_read(directory, LATEST_LINK, target, sizeof target);
    if (directory >= 0)
        close(directory);
    if (!found)
        return FAIL(error, "this user has no recording yet. " NOTHING_RECORDED);
    if (!is_recording(target))
        return FAIL(error, "the latest recording, %s, has been moved or deleted", target);
    *path = pass_over_stray(g_strdup(target));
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
    *path = is_recording(input) ? g_strdup(input) : pass_over_stray(latest_in(input, true));
    return *path ||
           FAIL(error, "%s holds no recording. If its folders do, name those. " NOTHING_RECORDED,
                input);
}

char *recording_locate(const char *input, GError **error) {
    char *path = NULL;
    return (input ? locate_named(input, &path, error) : locate_latest(&path, error)) ? path : NULL;
}
