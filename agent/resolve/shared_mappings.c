#include "agent/resolve/shared_mappings.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static int compare_with_address(const void *key, const void *element) {
    uint64_t address = *(const uint64_t *)key;
    const struct shared_mapping *mapping = element;
    return address < mapping->start ? -1 : address >= mapping->end;
}

struct shared_mapping *shared_mappings_find(struct shared_mappings *mappings, uint64_t address,
                                            uint64_t time) {
    struct shared_mapping *mapping =
        bsearch(&address, mappings->lists[mappings->current], mappings->count, sizeof *mapping,
                compare_with_address);
    return mapping && time >= mapping->known_since ? mapping : NULL;
}

const struct shared_mapping *shared_mappings_find_offset(const struct shared_mappings *mappings,
                                                         uint64_t device, uint64_t inode,
                                                         uint64_t offset) {
    for (unsigned i = 0; i < mappings->count; i++) {
        const struct shared_mapping *mapping = &mappings->lists[mappings->current][i];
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

static unsigned read_list(int fd, struct shared_mapping *list) {
    char buffer[4 * PATH_MAX];
    unsigned count = 0;
    size_t held = 0;
    for (ssize_t size; (size = read(fd, buffer + held, sizeof buffer - held)) > 0;) {
        char *line = buffer, *end = buffer + held + size;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
             line = newline + 1) {
            *newline = '\0';
            count += count < MOST_SHARED_MAPPINGS && parse_line(line, &list[count]);
        }
        held = (size_t)(end - line);
        memmove(buffer, line, held);
    }
    return count;
}

void shared_mappings_update(struct shared_mappings *mappings, const struct subject *subject) {
    uint64_t changed = subject->mappings_changed;
    /* Not /proc/self, which is empty once the main thread has left by pthread_exit(). */
    int fd = changed == mappings->seen_change ? -1 : open("/proc/thread-self/maps", O_RDONLY);
    if (fd < 0)
        return;
    struct shared_mapping *list = mappings->lists[!mappings->current];
    unsigned count = read_list(fd, list);
    close(fd);
    for (struct shared_mapping *mapping = list; mapping < list + count; mapping++) {
        const struct shared_mapping *old =
            shared_mappings_find(mappings, mapping->start, UINT64_MAX);
        if (old && memcmp(old, mapping, offsetof(struct shared_mapping, known_since)) == 0)
            *mapping = *old;
        else
            mapping->known_since = subject->mappings_changed;
    }
    mappings->seen_change = changed;
    mappings->current = !mappings->current;
    mappings->count = count;
}
