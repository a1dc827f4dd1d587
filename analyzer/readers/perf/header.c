#include "analyzer/readers/perf/header.h"

#include "analyzer/model/error.h"
#include "analyzer/readers/perf/machine.h"
#include "common/perf/event_names.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_HEADER_SIZE 16
#define LARGEST_SECTION (64 * MIB)
#define MOST_EVENTS 4096
#define BUILD_ID_SIZE 20
#define BUILD_ID_HAS_SIZE (1 << 15)

enum { FEATURE_BUILD_ID = 2, FEATURE_EVENT_NAMES = 12, KNOWN_FEATURES = 32 };
enum { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME };

struct section {
    uint64_t offset, size;
};

struct file_header {
    char magic[8];
    uint64_t size, attribute_size;
    struct section attributes, data, event_types;
    uint64_t features[4];
};

void perf_header_init(struct perf_header *header, struct profile *profile) {
    *header = (struct perf_header){profile, g_ptr_array_new_with_free_func(g_free),
                                   g_hash_table_new(NULL, NULL),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void perf_header_deinit(struct perf_header *header) {
    g_ptr_array_unref(header->events);
    g_hash_table_unref(header->events_by_id);
    g_hash_table_unref(header->build_ids);
}

/* Attributes grow from one kernel to the next. What is missing is 0, and what is new is left out.
 */
static void add_event(struct perf_header *header, struct bytes stored, struct bytes ids) {
    if (header->events->len == MOST_EVENTS)
        return;
    struct perf_event *event = g_new0(struct perf_event, 1);
    bytes_take(&stored, &event->attributes, MIN(stored.size, sizeof event->attributes));
    char name[EVENT_NAME_SIZE];
    generic_event_name(&event->attributes, name);
    event->name = g_string_chunk_insert_const(header->profile->strings, name);
    event->unit = "";
    event->scale = 1;
    g_ptr_array_add(header->events, event);
    for (uint64_t id; TAKE(&ids, id);)
        g_hash_table_insert(header->events_by_id, GSIZE_TO_POINTER(id), event);
}

static void add_build_id(struct perf_header *header, struct perf_record record) {
    struct {
        int32_t pid;
        uint8_t bits[BUILD_ID_SIZE], size, reserved[3];
    } entry;
    if (!TAKE(&record.content, entry))
        return;
    size_t size =
        record.header.misc & BUILD_ID_HAS_SIZE ? MIN(entry.size, BUILD_ID_SIZE) : BUILD_ID_SIZE;
    g_hash_table_insert(header->build_ids, g_strndup(record.content.data, record.content.size),
                        hexadecimal((struct bytes){entry.bits, size}));
}

static void add_event_names(struct perf_header *header, struct bytes bytes) {
    uint32_t count, attribute_size, id_count;
    struct bytes name;
    if (!TAKE(&bytes, count) || !TAKE(&bytes, attribute_size))
        return;
    for (guint i = 0; i < MIN(count, header->events->len) && bytes_skip(&bytes, attribute_size) &&
                      TAKE(&bytes, id_count) && split_string(&bytes, &name) &&
                      bytes_skip(&bytes, id_count * sizeof(uint64_t));
         i++)
        ((struct perf_event *)header->events->pdata[i])->name =
            profile_keep_text(header->profile, name);
}

static void add_feature(struct perf_header *header, uint64_t feature, struct bytes bytes) {
    struct perf_record record;
    while (feature == FEATURE_BUILD_ID && perf_record_split(&bytes, &record))
        add_build_id(header, record);
    if (feature == FEATURE_EVENT_NAMES)
        add_event_names(header, bytes);
    else
        machine_add_feature(header->profile, feature, bytes);
}

static void update_event(struct perf_header *header, struct bytes bytes) {
    uint64_t kind, id;
    struct perf_event *event = TAKE(&bytes, kind) && TAKE(&bytes, id)
                                   ? g_hash_table_lookup(header->events_by_id, GSIZE_TO_POINTER(id))
                                   : NULL;
    if (event && kind == UPDATE_SCALE)
        TAKE(&bytes, event->scale);
    else if (event && (kind == UPDATE_UNIT || kind == UPDATE_NAME))
        *(kind == UPDATE_UNIT ? &event->unit : &event->name) =
            profile_keep_text(header->profile, bytes);
}

void perf_header_add(struct perf_header *header, const struct perf_record *record) {
    struct bytes rest = record->content, attributes;
    uint64_t feature;
    if (record->header.type == TOOL_RECORD_ATTRIBUTES &&
        bytes_split(&rest, word_at(rest, 0) >> 32, &attributes))
        add_event(header, attributes, rest);
    else if (record->header.type == TOOL_RECORD_BUILD_ID)
        add_build_id(header, *record);
    else if (record->header.type == TOOL_RECORD_FEATURE && TAKE(&rest, feature))
        add_feature(header, feature, rest);
    else if (record->header.type == TOOL_RECORD_EVENT_UPDATE)
        update_event(header, rest);
}

/* Gives as much of a section as the file has. `budget` bounds what all of them may add up to. */
static struct bytes load(int descriptor, struct section section, uint64_t *budget, void **memory) {
    size_t size = MIN(section.size, *budget);
    *memory = g_malloc(size);
    ssize_t got = MAX(pread(descriptor, *memory, size, (off_t)section.offset), 0);
    *budget -= (uint64_t)got;
    return (struct bytes){*memory, (uint64_t)got};
}

static void read_sections(struct perf_header *header, int descriptor,
                          const struct file_header *file) {
    struct stat status;
    uint64_t budget =
        fstat(descriptor, &status) == 0 ? MIN((uint64_t)status.st_size, LARGEST_SECTION) : 0;
    g_autofree void *memory = NULL;
    struct bytes entries = load(descriptor, file->attributes, &budget, &memory), stored;
    struct section section;
    while (bytes_split(&entries, file->attribute_size - sizeof section, &stored) &&
           TAKE(&entries, section)) {
        g_autofree void *ids = NULL;
        add_event(header, stored, load(descriptor, section, &budget, &ids));
    }
    /* After the data comes a section for each feature that is present, in order. */
    uint64_t place = file->data.offset + file->data.size;
    for (uint64_t feature = 0; feature < KNOWN_FEATURES && file->data.size; feature++) {
        if (!(file->features[0] >> feature & 1))
            continue;
        g_autofree void *content = NULL;
        if (pread(descriptor, &section, sizeof section, (off_t)place) == sizeof section)
            add_feature(header, feature, load(descriptor, section, &budget, &content));
        place += sizeof section;
    }
}

/* A file that was written with sections, and arrives through a pipe. */
static bool make_seekable(int descriptor, const void *start) {
    int copy = memfd_create("perf.data", MFD_CLOEXEC);
    bool copied = write(copy, start, PIPE_HEADER_SIZE) == PIPE_HEADER_SIZE;
    char buffer[64 * KIB];
    for (ssize_t size; copied && (size = read(descriptor, buffer, sizeof buffer)) > 0;)
        copied = write(copy, buffer, (size_t)size) == size;
    copied = copied && dup2(copy, descriptor) >= 0;
    close(copy);
    return copied;
}

bool perf_header_read(struct perf_header *header, int descriptor, uint64_t *size, GError **error) {
    const char *path = header->profile->path;
    struct file_header file = {0};
    for (ssize_t got = 0, more = 1; got < PIPE_HEADER_SIZE && more > 0; got += more)
        more = read(descriptor, (char *)&file + got, (size_t)(PIPE_HEADER_SIZE - got));
    if (memcmp(file.magic, "2ELIFREP", sizeof file.magic) == 0)
        return FAIL(error, "%s is from a big-endian machine, which linesman does not support",
                    path);
    if (memcmp(file.magic, "PERFILE2", sizeof file.magic) != 0)
        return FAIL(error, "%s is not a perf.data file, and a recording is a directory", path);
    *size = UINT64_MAX;
    if (file.size == PIPE_HEADER_SIZE)
        return true;
    if ((lseek(descriptor, 0, SEEK_CUR) < 0 && !make_seekable(descriptor, &file)) ||
        pread(descriptor, &file, sizeof file, 0) != sizeof file ||
        lseek(descriptor, (off_t)file.data.offset, SEEK_SET) < 0)
        return FAIL(error, "the header of %s is damaged", path);
    read_sections(header, descriptor, &file);
    /* A perf that was killed leaves the size at 0. */
    *size = file.data.size ? file.data.size : UINT64_MAX;
    if (!file.data.size)
        g_ptr_array_add(header->profile->damage,
                        g_strdup("perf record was killed or is still running, so its last samples "
                                 "and its build ids are missing"));
    return true;
}

const struct perf_event *perf_header_event_of(const struct perf_header *header,
                                              const struct perf_record *record) {
    const struct perf_event *first = header->events->len ? header->events->pdata[0] : NULL;
    if (header->events->len <= 1)
        return first;
    /* perf sees to it that all events have their id in the same place. */
    uint64_t id = perf_record_field(&first->attributes, record->header.type, record->content,
                                    first->attributes.sample_type & PERF_SAMPLE_IDENTIFIER
                                        ? PERF_SAMPLE_IDENTIFIER
                                        : PERF_SAMPLE_ID);
    const struct perf_event *event =
        g_hash_table_lookup(header->events_by_id, GSIZE_TO_POINTER(id));
    return event || (id && record->header.type == PERF_RECORD_SAMPLE) ? event : first;
}
