#include "common/recording/family.h"

#include "common/recording/home.h"
#include "common/system/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MOST_GENERATIONS 64
#define INHERITED_VARIABLE "_LINESMAN_RECORDING"
#define REGISTER_DIRECTORY ".running"

/* A link is named by a pid and holds "STAMP:ROLE:LENGTH:RECORDING", then any guest directory. */
struct entry {
    char name[32];
    char stamp[24];
    long parent;
};

static int open_register(const char *output, bool create) {
    char home[HOME_PATH_SIZE], path[PATH_MAX];
    int fd = home_open(create, home);
    if (fd >= 0)
        close(fd);
    else if (output[0] != '/')
        return fd;
    /* Containers with a read-only /tmp keep the register beside their recordings. */
    snprintf(path, sizeof path, "%s/" REGISTER_DIRECTORY, fd >= 0 ? home : output);
    return directory_open_own(path, create);
}

/* Pids repeat, so the stamp covers the boot and the start time of the process. */
static uint64_t stamp_seed(const char *output) {
    return hash_text(boot_identity(), output, strlen(output));
}

static const char *stat_field(const char *stat, int number) {
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : NULL;
}

/* Every pid namespace has a pid 1, so the stamp has to tell them apart. */
static void name_as_init(struct entry *entry) {
    snprintf(entry->name, sizeof entry->name, "1-%.16s", entry->stamp);
}

static bool describe(const char *process, uint64_t seed, struct entry *entry) {
    enum { PARENT_FIELD = 4, START_TIME_FIELD = 22 };
    char path[48], stat[1024];
    snprintf(path, sizeof path, "/proc/%s/stat", process);
    if (file_read(path, stat, sizeof stat) <= 0)
        return false;
    const char *parent = stat_field(stat, PARENT_FIELD);
    const char *started = stat_field(stat, START_TIME_FIELD);
    if (!parent || !started)
        return false;
    entry->parent = strtol(parent, NULL, 10);
    snprintf(entry->name, sizeof entry->name, "%d", (int)strtol(stat, NULL, 10));
    snprintf(entry->stamp, sizeof entry->stamp, "%016" PRIx64 ":",
             hash_text(seed, started, strcspn(started, " ")));
    if (strcmp(entry->name, "1") == 0)
        name_as_init(entry);
    return true;
}

static bool read_entry(int directory, const struct entry *entry, struct family *family) {
    char text[PATH_MAX];
    size_t length = strlen(entry->stamp);
    if (!link_read(directory, entry->name, text, sizeof text) ||
        strncmp(text, entry->stamp, length) != 0 || strlen(text) < length + 2)
        return false;
    char *paths;
    size_t split = strtoul(text + length + 2, &paths, 10);
    if (*paths++ != ':' || split > strlen(paths))
        return false;
    family->founder = text[length] == 'F';
    snprintf(family->recording, sizeof family->recording, "%.*s", (int)split, paths);
    snprintf(family->guest_directory, sizeof family->guest_directory, "%s", paths + split);
    return true;
}

static int inheritance_prefix(const char *output, char *text, size_t capacity) {
    return snprintf(text, capacity, INHERITED_VARIABLE "=%016" PRIx64 ":",
                    hash_text(1, output, strlen(output)));
}

void family_pass_on(const char *output, const struct family *family) {
    static char entry[PATH_MAX + 64];
    int length = inheritance_prefix(output, entry, sizeof entry);
    snprintf(entry + length, sizeof entry - (size_t)length, "%s", family->recording);
    putenv(entry);
}

static bool find_inherited(const char *output, char *const *environment, struct family *family) {
    char prefix[64];
    size_t length = (size_t)inheritance_prefix(output, prefix, sizeof prefix);
    for (; *environment; environment++) {
        if (strncmp(*environment, prefix, length) == 0) {
            family->founder = false;
            return snprintf(family->recording, sizeof family->recording, "%s",
                            *environment + length) > 0;
        }
    }
    return false;
}

static bool find_ancestor(const char *output, struct family *family) {
    int directory = open_register(output, false);
    if (directory < 0)
        return false;
    uint64_t seed = stamp_seed(output);
    char process[24] = "self";
    struct entry entry;
    bool found = false;
    for (int generation = 0;
         !found && generation < MOST_GENERATIONS && describe(process, seed, &entry); generation++) {
        found = read_entry(directory, &entry, family);
        family->founder = found && family->founder && generation == 0;
        snprintf(process, sizeof process, "%ld", entry.parent);
    }
    close(directory);
    return found;
}

bool family_find(const char *output, char *const *environment, struct family *family) {
    return find_ancestor(output, family) ||
           (find_inherited(output, environment, family) && access(family->recording, W_OK) == 0);
}

/* The first process of a pid namespace begins with the outer /proc. Once the namespace has its own,
 * that process is pid 1 there, and the last ancestor that anyone inside can see. */
static bool rename_if_init(struct entry *entry, pid_t pid) {
    if (pid != 1 || strchr(entry->name, '-'))
        return false;
    name_as_init(entry);
    return true;
}

void family_enter(const char *output, const struct family *family, pid_t pid) {
    int directory = open_register(output, true);
    if (directory < 0)
        return;
    struct entry entry;
    char text[PATH_MAX];
    if (describe("self", stamp_seed(output), &entry) &&
        snprintf(text, sizeof text, "%s%c:%zu:%s%s", entry.stamp, family->founder ? 'F' : 'M',
                 strlen(family->recording), family->recording,
                 family->guest_directory) < PATH_MAX) {
        link_replace(directory, entry.name, text);
        if (rename_if_init(&entry, pid))
            link_replace(directory, entry.name, text);
    }
    close(directory);
}

void family_leave(const char *output, pid_t pid) {
    int directory = open_register(output, false);
    if (directory < 0)
        return;
    struct entry entry;
    if (describe("self", stamp_seed(output), &entry)) {
        unlinkat(directory, entry.name, 0);
        if (rename_if_init(&entry, pid))
            unlinkat(directory, entry.name, 0);
    }
    close(directory);
}
