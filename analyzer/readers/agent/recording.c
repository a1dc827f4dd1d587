#include "analyzer/readers/agent/recording.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/model/relay.h"
#include "analyzer/readers/agent/directory.h"
#include "analyzer/readers/agent/frames.h"
#include "analyzer/readers/agent/records.h"
#include "analyzer/readers/earliest.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

struct loader {
    struct profile *profile;
    struct builder *builder;
    struct frame_reader *frames;
    uint64_t newer_version;
    GArray *streams; /* a heap of struct thread_stream */
    bool any_order;
    GPtrArray *scopes; /* of each stream, by its rank */
    /* While the streams are merged, this thread decodes, and the relay's has the builder. */
    struct relay *relay;
    atomic_bool full;
};

PRINTF_LIKE(3)
static void note_damage(struct loader *loader, const char *path, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    path += strlen(loader->profile->path);
    g_ptr_array_add(loader->profile->damage,
                    g_strdup_printf("%s %s", path + strspn(path, "/"), what));
}

static void note_stream_damage(struct loader *loader, const char *path,
                               struct stream_damage damage) {
    loader->newer_version = MAX(loader->newer_version, damage.newer_version);
    if (damage.skipped_bytes)
        note_damage(loader, path, "is %s; %lu bytes were skipped",
                    damage.cut_short ? "cut short" : "damaged", damage.skipped_bytes);
}

/* Only as much of it is read as there was when it was measured. */
struct file {
    const char *path, *fault;
    uint64_t size;
    bool readable;
};

static struct file measure(const char *path) {
    struct file file = {.path = path};
    file.readable = file_measure(path, &file.size, &file.fault);
    return file;
}

static void parse(struct loader *loader, struct file file) {
    if (!file.readable) {
        note_damage(loader, file.path, "cannot be read: %s", file.fault);
        return;
    }
    struct stream_reader reader = {.path = file.path, .unread = file.size};
    struct record record;
    while (stream_next(loader->frames, &reader, &record) &&
           builder_add(loader->builder, reader.thread, &record))
        continue;
    stream_abandon(&reader);
    note_stream_damage(loader, file.path, reader.damage);
}

struct thread_stream {
    char *path;
    guint rank;
    struct stream_reader reader;
    struct record next;
};

/* What the relay carries: a record, or the memory that earlier ones pointed into. */
struct delivery {
    uint8_t *spent;
    guint rank;
    uint64_t thread;
    struct record record;
};

static void build_one(struct loader *loader, const struct delivery *delivery) {
    if (delivery->spent) {
        g_free(delivery->spent);
    } else if (builder_is_full(loader->builder)) {
        loader->full = true;
    } else {
        gpointer *scope = &loader->scopes->pdata[delivery->rank];
        builder_set_scope(loader->builder, *scope);
        builder_add(loader->builder, delivery->thread, &delivery->record);
        *scope = builder_scope(loader->builder);
    }
}

static void build_block(void *loader, const GString *block) {
    for (size_t at = 0; at < block->len; at += sizeof(struct delivery))
        build_one(loader, (const void *)(block->str + at));
}

static void deliver(struct loader *loader, const struct thread_stream *stream, uint8_t *spent) {
    struct delivery alone, *delivery = &alone;
    if (loader->relay) {
        GString *block = relay_block(loader->relay);
        g_string_set_size(block, block->len + sizeof *delivery);
        delivery = (struct delivery *)(void *)(block->str + block->len) - 1;
    }
    delivery->spent = spent;
    delivery->rank = stream->rank;
    delivery->thread = stream->reader.thread;
    delivery->record = stream->next;
    if (!loader->relay)
        build_one(loader, delivery);
}

/* Delivers the records before the stream's next sample. Frees the stream if there is none. */
static bool advance(struct loader *loader, struct thread_stream *stream) {
    while (!loader->full) {
        bool goes_on = stream_next(loader->frames, &stream->reader, &stream->next);
        if (stream->reader.spent)
            deliver(loader, stream, g_steal_pointer(&stream->reader.spent));
        if (!goes_on)
            break;
        if (stream->next.type == RECORD_SAMPLE)
            return true;
        deliver(loader, stream, NULL);
    }
    note_stream_damage(loader, stream->path, stream->reader.damage);
    stream_abandon(&stream->reader);
    g_free(stream->path);
    g_free(stream);
    return false;
}

static void add_stream(struct loader *loader, struct file file) {
    struct thread_stream *stream = g_new(struct thread_stream, 1);
    char *path = g_strdup(file.path);
    *stream =
        (struct thread_stream){path, loader->scopes->len,
                               .reader = {.path = path, .unread = file.size, .leaves_spent = true}};
    g_ptr_array_add(loader->scopes, builder_scope(loader->builder));
    if (!advance(loader, stream))
        return;
    builder_charge(loader->builder,
                   stream->reader.window_size +
                       (uint64_t)(stream->reader.cursor.end - stream->reader.content));
    earliest_add(loader->streams, (struct waiting){stream->next.sample.time, stream->rank, stream});
}

static void merge_streams(struct loader *loader) {
    loader->relay = relay_new(build_block, loader);
    for (struct waiting *first; (first = earliest_of(loader->streams));) {
        struct thread_stream *stream = first->sequence;
        bool goes_on;
        do
            deliver(loader, stream, NULL);
        while ((goes_on = advance(loader, stream)) && loader->any_order);
        if (goes_on)
            earliest_advance(loader->streams, stream->next.sample.time);
        else
            earliest_remove(loader->streams);
    }
    g_clear_pointer(&loader->relay, relay_finish);
}

/* The agent writes a thing before what refers to it. Measuring in the opposite order therefore
 * gives files that agree, even while they grow. */
static void read_process(struct loader *loader, const char *directory) {
    static const char *const maps[] = {THREAD_MAP_FILE, ADDRESS_MAP_FILE, PROCESS_FILE};
    g_autoptr(GPtrArray) paths = directory_list(directory, THREAD_FILE_PREFIX);
    guint stream_count = paths->len;
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        g_ptr_array_add(paths, g_build_filename(directory, maps[i], NULL));
    struct file *files = g_new(struct file, paths->len);
    for (guint i = 0; i < paths->len; i++)
        files[i] = measure(paths->pdata[i]);
    builder_set_scope(loader->builder, NULL);
    for (guint i = paths->len; i-- > 0;) {
        if (i < stream_count && files[i].readable)
            add_stream(loader, files[i]);
        /* A process that was killed as it began to write has lost nothing by lacking its maps. */
        else if (files[i].readable || stream_count || access(directory, R_OK) != 0)
            parse(loader, files[i]);
    }
    g_free(files);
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

static void read_file(struct loader *loader, const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    parse(loader, measure(path));
}

static bool read_all(struct loader *loader, GError **error) {
    struct profile *profile = loader->profile;
    guint earlier_processes = profile->processes->len;
    g_autoptr(GPtrArray) processes = directory_list_processes(profile->path);
    if (total_size(processes) > RECORDING_SIZE_LIMIT)
        return FAIL(error, "%s is larger than 8 GiB, the most that linesman reads", profile->path);
    read_file(loader, profile->path, MANIFEST_FILE);
    if (directory_has(profile->path, COSTS_FILE))
        read_file(loader, profile->path, COSTS_FILE);
    g_autoptr(GPtrArray) users = directory_list(profile->path, USER_DIRECTORY_PREFIX);
    EACH_POINTER (char, user, users) {
        if (directory_has(user, MANIFEST_FILE))
            read_file(loader, user, MANIFEST_FILE);
    }
    EACH_POINTER (char, directory, processes) {
        profile->full |= directory_has(directory, "../" FULL_FILE);
        profile->write_failed |= directory_has(directory, "../" WRITE_FAILED_FILE);
        if (!builder_is_full(loader->builder))
            read_process(loader, directory);
    }
    merge_streams(loader);
    if (loader->newer_version)
        return FAIL(error, "%s has format %lu, and this linesman reads up to %d; upgrade linesman",
                    profile->path, loader->newer_version, FORMAT_VERSION);
    if (builder_is_full(loader->builder))
        return FAIL(error, "%s needs more than 4 GiB of memory; record with a lower max_size",
                    profile->path);
    if (!profile->wall_time && profile->processes->len == earlier_processes)
        return FAIL(error, "nothing in %s is intact: %s", profile->path,
                    profile->damage->len ? (char *)profile->damage->pdata[0]
                                         : MANIFEST_FILE " is empty");
    return true;
}

bool recording_read(struct profile *profile, struct sink sink, GError **error) {
    g_autoptr(GArray) streams = NEW_ARRAY(struct waiting);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new();
    struct loader loader = {.profile = profile,
                            .builder = builder_new(profile, sink, PROFILE_MEMORY_LIMIT),
                            .frames = frame_reader_new(),
                            .streams = streams,
                            .any_order = sink.any_order,
                            .scopes = scopes};
    bool read = read_all(&loader, error);
    builder_finish(loader.builder);
    frame_reader_free(loader.frames);
    return read;
}
