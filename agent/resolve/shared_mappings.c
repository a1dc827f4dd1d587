#include "agent/resolve/shared_mappings.h"

#include "agent/base/pages.h"
#include "common/sharing/thresholds.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Readings may take this long at once, and this part of the time after that. */
#define READING_CREDIT (60 * MILLISECOND)
#define TIME_PER_READING_TIME 400

static int compare_with_address(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct shared_mapping *mapping = element;
    return address < mapping->start ? -1 : address >= mapping->end;
}

struct shared_mapping *shared_mappings_find(struct shared_mappings *mappings, uint64_t address,
                                            uint64_t time) {
    struct shared_mapping *mapping = mappings->count
                                         ? bsearch(&address, mappings->list, mappings->count,
                                                   sizeof *mapping, compare_with_address)
                                         : NULL;
    return mapping && time >= mapping->known_since ? mapping : NULL;
}

const struct shared_mapping *shared_mappings_find_offset(const struct shared_mappings *mappings,
                                                         uint64_t device, uint64_t inode,
                                                         uint64_t offset) {
    for (unsigned i = 0; i < mappings->count; i++) {
        const struct shared_mapping *mapping = &mappings->list[i];
        if (mapping->device == device && mapping->inode == inode &&
            offset - mapping->offset < mapping->end - mapping->start)
            return mapping;
    }
    return NULL;
}

/* A line is "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_line(char *line, struct shared_mapping *mapping) {
    *mapping = (struct shared_mapping){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    mapping->end = strtoull(line + 1, &line, 16);
    if (strlen(line) < sizeof " rw-s" || line[2] != 'w' || line[4] != 's')
        return false;
    mapping->offset = strtoull(line + strlen(" rw-s"), &line, 16);
    unsigned major = (unsigned)strtoul(line, &line, 16);
    if (*line != ':')
        return false;
    mapping->device = makedev(major, (unsigned)strtoul(line + 1, &line, 16));
    mapping->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    size_t length = strlen(line), kept = MIN(length, sizeof mapping->path - 1);
    memcpy(mapping->path, line + length - kept, kept);
    /* Such mappings, perf rings among them, all have one inode without sharing any memory. */
    return strncmp(line, "anon_inode:", strlen("anon_inode:")) != 0;
}

void shared_mappings_deinit(struct shared_mappings *mappings) {
    pages_unmap(mappings->list, mappings->room * sizeof *mappings->list);
}

static void append(struct shared_mappings *mappings, const struct shared_mapping *mapping) {
    enum { FIRST_ROOM = 24 };
    if (mappings->count == mappings->room) {
        unsigned room = MAX(4 * mappings->room, FIRST_ROOM);
        struct shared_mapping *list = pages_map_unforked(room * sizeof *list);
        mappings->incomplete |= !list;
        if (!list)
            return;
        if (mappings->count)
            memcpy(list, mappings->list, mappings->count * sizeof *list);
        shared_mappings_deinit(mappings);
        mappings->list = list;
        mappings->room = room;
    }
    mappings->list[mappings->count++] = *mapping;
}

static void read_list(int fd, struct shared_mappings *mappings) {
    char buffer[4 * PATH_MAX];
    struct shared_mapping mapping;
    size_t held = 0;
    for (ssize_t size; (size = read(fd, buffer + held, sizeof buffer - held)) > 0;) {
        char *line = buffer, *end = buffer + held + size;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            if (parse_line(line, &mapping))
                append(mappings, &mapping);
        }
        held = (size_t)(end - line);
        memmove(buffer, line, held);
    }
}

static void drop_range(struct shared_mappings *mappings, uint64_t start, uint64_t end) {
    unsigned kept = 0;
    for (unsigned i = 0; i < mappings->count; i++) {
        if (mappings->list[i].end <= start || mappings->list[i].start >= end)
            mappings->list[kept++] = mappings->list[i];
    }
    mappings->count = kept;
}

static void drop_unmapped(struct shared_mappings *mappings, const struct subject *subject) {
    for (uint64_t count = subject->unmapping_count; mappings->seen_unmappings < count;) {
        uint64_t number = mappings->seen_unmappings + 1;
        const struct unmapping *entry = &subject->unmappings[number % MOST_UNMAPPINGS];
        if (entry->number < number)
            return;
        uint64_t start = entry->start, end = entry->end;
        bool overwritten = subject->unmapping_count >= number + MOST_UNMAPPINGS;
        drop_range(mappings, overwritten ? 0 : start, overwritten ? UINT64_MAX : end);
        mappings->seen_unmappings = overwritten ? count : number;
    }
}

static bool may_read(const struct shared_mappings *mappings) {
    return mappings->reading_time <
           READING_CREDIT + (time_now() - mappings->first_reading) / TIME_PER_READING_TIME;
}

void shared_mappings_note_stray(struct shared_mappings *mappings, const struct subject *subject,
                                uint64_t address) {
    mappings->unplaced_samples += mappings->overdue && address >= subject->newly_shared.low &&
                                  address < subject->newly_shared.high;
    mappings->incomplete |= mappings->unplaced_samples >= LEAST_VISIBLE_SAMPLES;
}

void shared_mappings_update(struct shared_mappings *mappings, struct subject *subject) {
    uint64_t changed = subject->mappings_changed;
    mappings->overdue = changed != mappings->seen_change && !may_read(mappings);
    if (mappings->overdue)
        drop_unmapped(mappings, subject);
    if (mappings->overdue || changed == mappings->seen_change)
        return;
    uint64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    /* Not /proc/self, which is empty once the main thread has left by pthread_exit(). */
    int fd = open("/proc/thread-self/maps", O_RDONLY);
    if (fd < 0)
        return;
    struct shared_mappings fresh = {.seen_change = changed,
                                    .seen_unmappings = subject->unmapping_count,
                                    .first_reading = mappings->first_reading ?: time_now(),
                                    .unplaced_samples = mappings->unplaced_samples};
    subject->newly_shared.low = subject->newly_shared.high = 0;
    read_list(fd, &fresh);
    close(fd);
    for (unsigned i = 0; i < fresh.count; i++) {
        struct shared_mapping *mapping = &fresh.list[i];
        const struct shared_mapping *old =
            shared_mappings_find(mappings, mapping->start, UINT64_MAX);
        if (old && memcmp(old, mapping, offsetof(struct shared_mapping, known_since)) == 0)
            *mapping = *old;
        else
            mapping->known_since = subject->mappings_changed;
    }
    fresh.reading_time = mappings->reading_time + clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    shared_mappings_deinit(mappings);
    *mappings = fresh;
}
