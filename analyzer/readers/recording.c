#include "analyzer/readers/recording.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/readers/directory.h"
#include "analyzer/readers/frames.h"
#include "analyzer/readers/records.h"

#include <sys/stat.h>
#include <unistd.h>

static GPtrArray *list_processes(const char *recording) {
    GPtrArray *processes = directory_list(recording, PROCESS_DIRECTORY_PREFIX);
    g_autoptr(GPtrArray) users = directory_list(recording, USER_DIRECTORY_PREFIX);
    EACH_POINTER (char, user, users)
        g_ptr_array_extend_and_steal(processes, directory_list(user, PROCESS_DIRECTORY_PREFIX));
    return processes;
}

struct reading {
    struct profile *profile;
    struct builder *builder;
    struct frame_reader *frames;
    uint64_t newer_version;
};

PRINTF_LIKE(3)
static void note_damage(struct reading *reading, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    path += strlen(reading->profile->path);
    g_ptr_array_add(reading->profile->damage,
                    g_strdup_printf("%s %s", path + strspn(path, "/"), what));
}

static void parse(struct reading *reading, const char *path, GBytes *bytes, const char *fault) {
    if (!bytes) {
        note_damage(reading, path, "cannot be read: %s", fault);
        return;
    }
    struct stream_damage damage =
        frames_read(reading->frames, bytes_in(bytes), builder_add, reading->builder);
    reading->newer_version = MAX(reading->newer_version, damage.newer_version);
    if (damage.skipped_bytes)
        note_damage(reading, path, "is %s; %lu bytes were skipped",
                    damage.cut_short ? "cut short" : "damaged", damage.skipped_bytes);
}

struct file {
    char *path;
    GBytes *bytes;
    const char *fault;
};

/* The agent writes a thing before what refers to it. Loading in the opposite order therefore gives
 * files that agree, even while they grow. */
static void read_process(struct reading *reading, const char *directory) {
    static const char *const maps[] = {THREAD_MAP_FILE, ADDRESS_MAP_FILE, PROCESS_FILE};
    g_autoptr(GPtrArray) paths = directory_list(directory, THREAD_FILE_PREFIX);
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        g_ptr_array_add(paths, g_build_filename(directory, maps[i], NULL));
    g_autofree struct file *files = g_new(struct file, paths->len);
    for (guint i = 0; i < paths->len; i++) {
        files[i].path = paths->pdata[i];
        files[i].bytes = file_load(files[i].path, &files[i].fault);
    }
    builder_next_directory(reading->builder);
    bool has_samples = paths->len > COUNT_OF(maps);
    for (guint i = paths->len; i-- > 0;) {
        /* A process that was killed as it began to write has lost nothing by lacking its maps. */
        if (files[i].bytes || has_samples || access(directory, R_OK) != 0)
            parse(reading, files[i].path, files[i].bytes, files[i].fault);
        g_clear_pointer(&files[i].bytes, g_bytes_unref);
    }
}

static uint64_t total_size(GPtrArray *processes) {
    uint64_t total = 0;
    EACH_POINTER (char, directory, processes) {
        g_autoptr(GPtrArray) paths = directory_list(directory, "");
        struct stat status;
        EACH_POINTER (char, path, paths)
            total += stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    }
    return total;
}

static void read_file(struct reading *reading, const char *name) {
    const char *fault;
    g_autofree char *path = g_build_filename(reading->profile->path, name, NULL);
    g_autoptr(GBytes) bytes = file_load(path, &fault);
    parse(reading, path, bytes, fault);
}

static bool read_all(struct reading *reading, GError **error) {
    struct profile *profile = reading->profile;
    g_autoptr(GPtrArray) processes = list_processes(profile->path);
    if (total_size(processes) > RECORDING_SIZE_LIMIT)
        return FAIL(error, "%s is larger than 1 GiB, the most that linesman reads", profile->path);
    read_file(reading, MANIFEST_FILE);
    if (directory_has(profile->path, COSTS_FILE))
        read_file(reading, COSTS_FILE);
    EACH_POINTER (char, directory, processes) {
        profile->full |= directory_has(directory, "../" FULL_FILE);
        if (!builder_is_full(reading->builder))
            read_process(reading, directory);
    }
    if (reading->newer_version)
        return FAIL(error, "%s has format %lu, and this linesman reads up to %d; upgrade linesman",
                    profile->path, reading->newer_version, FORMAT_VERSION);
    if (builder_is_full(reading->builder))
        return FAIL(error, "%s needs more than 4 GiB of memory; record with a lower max_size",
                    profile->path);
    if (!profile->wall_time && !profile->processes->len)
        return FAIL(error, "nothing in %s is intact: %s", profile->path,
                    profile->damage->len ? (char *)profile->damage->pdata[0]
                                         : MANIFEST_FILE " is empty");
    return true;
}

struct profile *recording_read(const char *path, GError **error) {
    struct profile *profile = profile_new(path);
    struct reading reading = {profile, builder_new(profile, PROFILE_MEMORY_LIMIT),
                              frame_reader_new(), 0};
    bool read = read_all(&reading, error);
    builder_finish(reading.builder);
    frame_reader_free(reading.frames);
    if (!read)
        g_clear_pointer(&profile, profile_free);
    return profile;
}
