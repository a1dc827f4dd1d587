#include "analyzer/readers/perf/parts.h"

#include "analyzer/model/each.h"
#include "analyzer/readers/agent/directory.h"
#include "analyzer/readers/earliest.h"
#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define PART_PREFIX PERF_DIRECTORY_HEAD "."
#define OPEN_FLAGS (O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)
/* Records from one part at a time, so that they stay in long runs. */
#define BATCH 256

struct part {
    const char *path;
    int descriptor;
    struct perf_file *file;
};

bool is_perf_directory(const char *path) {
    g_autofree char *head = g_build_filename(path, PERF_DIRECTORY_HEAD, NULL);
    int descriptor = open(head, OPEN_FLAGS);
    /* perf's files are private, and the complaint about that should name the file. */
    if (descriptor < 0)
        return errno == EACCES && g_file_test(head, G_FILE_TEST_IS_REGULAR);
    char magic[8];
    bool found = pread(descriptor, magic, sizeof magic, 0) == sizeof magic &&
                 memcmp(magic, "PERFILE2", sizeof magic) == 0;
    close(descriptor);
    return found;
}

static void note_damage(struct profile *profile, const char *path, const char *damage) {
    if (damage)
        g_ptr_array_add(profile->damage, g_strdup_printf("%s: %s", path_basename(path), damage));
}

static void open_part(struct profile *profile, const char *path, GArray *heap) {
    if (!g_ascii_string_to_unsigned(path_basename(path) + strlen(PART_PREFIX), 10, 0, UINT32_MAX,
                                    NULL, NULL) ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    struct part part = {path, open(path, OPEN_FLAGS), NULL};
    if (part.descriptor < 0) {
        note_damage(profile, path, g_strerror(errno));
        return;
    }
    part.file = perf_file_new(part.descriptor, UINT64_MAX);
    earliest_add(heap, (struct waiting){0, heap->len, g_memdup2(&part, sizeof part)});
}

void parts_read(struct profile *profile, part_handler *handle, void *context) {
    g_autoptr(GPtrArray) paths = directory_list(profile->path, PART_PREFIX);
    g_autoptr(GArray) heap = NEW_ARRAY(struct waiting);
    EACH_POINTER (char, path, paths)
        open_part(profile, path, heap);
    for (struct waiting *first; (first = earliest_of(heap));) {
        struct part *part = first->sequence;
        uint64_t reached = first->time;
        unsigned count = 0;
        for (struct perf_record record; count < BATCH && perf_file_next(part->file, &record);
             count++) {
            uint64_t time = handle(context, &record);
            reached = MAX(reached, time);
        }
        if (count == BATCH) {
            earliest_advance(heap, reached);
            continue;
        }
        note_damage(profile, part->path, perf_file_damage(part->file));
        perf_file_free(part->file);
        close(part->descriptor);
        g_free(part);
        earliest_remove(heap);
    }
}
