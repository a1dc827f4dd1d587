#include "common/recording/home.h"

#include "common/arch/arch.h"
#include "common/recording/stream.h"
#include "common/system/files.h"
#include "common/system/text.h"
#include "linesman/version.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_PROGRAM_NAME 40
#define NO_USER ((uid_t)-1)

/* The id that `user` has outside this user namespace, or NO_USER if it has yet to be given one. */
static uid_t outer_id(uid_t user) {
    char map[KIB] = "", *at = map;
    if (file_read("/proc/self/uid_map", map, sizeof map) == 0)
        return NO_USER;
    for (;;) {
        uint64_t inner = strtoul(at, &at, 10), outer = strtoul(at, &at, 10);
        uint64_t count = strtoul(at, &at, 10);
        if (!count)
            return user;
        if (user - inner < count)
            return (uid_t)(user - inner + outer);
    }
}

static int open_home_of(uid_t user, bool create, char path[HOME_PATH_SIZE]) {
    snprintf(path, HOME_PATH_SIZE, "/tmp/linesman-%u", user);
    return directory_open_own(path, create);
}

/* A user namespace may share /tmp with the outside, where its root is some other user. */
int home_open(bool create, char path[HOME_PATH_SIZE]) {
    static uid_t known_user = NO_USER, owner;
    uid_t user = geteuid();
    if (known_user == NO_USER) {
        owner = user;
        /* The usual case needs no look at the map. */
        int fd = open_home_of(user, false, path);
        if (fd >= 0) {
            known_user = user;
            return fd;
        }
    }
    if (user != known_user) {
        uid_t outer = outer_id(user);
        owner = outer == NO_USER ? owner : outer;
        known_user = user;
    }
    return open_home_of(owner, create, path);
}

void home_path(char path[HOME_PATH_SIZE]) {
    int fd = home_open(false, path);
    if (fd >= 0)
        close(fd);
}

uint64_t boot_identity(void) {
    static char id[64];
    if (!*id)
        file_read("/proc/sys/kernel/random/boot_id", id, sizeof id);
    return hash_text(1, id, strlen(id));
}

static int add_to_file(int directory, const char *file, const struct record *record) {
    size_t size = compressor_size();
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return -errno;
    uint8_t buffer[2048];
    struct stream stream;
    stream_init(&stream, file, 0, buffer, sizeof buffer);
    struct compressor *compressor = compressor_init(memory);
    ssize_t written = compressor && stream_add(&stream, record)
                          ? stream_flush(&stream, compressor, directory)
                          : -ENOMEM;
    munmap(memory, size);
    return written < 0 ? (int)written : 0;
}

/* The name has no date, because making one loads the host's time zone behind its back. */
static void name_recording(const char *program, char *name, size_t capacity) {
    snprintf(name, capacity, "%.*s-%d", LONGEST_PROGRAM_NAME, program, getpid());
    for (char *at = name; *at; at++) {
        if (!isalnum((unsigned char)*at) && (at == name || !strchr("-+.", *at)))
            *at = '_';
    }
}

static void mark_as_latest(const char *path) {
    char home[HOME_PATH_SIZE];
    int directory = home_open(true, home);
    if (directory >= 0) {
        link_replace(directory, LATEST_LINK, path);
        close(directory);
    }
}

static int open_output(const char *output, bool create, char path[PATH_MAX]) {
    if (!*output)
        return home_open(create, path);
    errno = ENAMETOOLONG;
    return path_make_absolute(output, path, PATH_MAX / 2) ? directory_open(path, create) : -errno;
}

int recording_check_output(const char *output) {
    char path[PATH_MAX] = "";
    int fd = open_output(output, false, path);
    for (char *slash; fd == -ENOENT && (slash = strrchr(path, '/'));) {
        *slash = '\0';
        fd = directory_open(path, false);
    }
    if (fd < 0)
        return fd;
    int result = faccessat(fd, ".", W_OK | X_OK, AT_EACCESS) == 0 ? 0 : -errno;
    close(fd);
    return result;
}

int recording_create(const char *output, const char *program, char path[PATH_MAX]) {
    char name[LONGEST_PROGRAM_NAME + 32];
    int parent = open_output(output, true, path);
    if (parent < 0)
        return parent;
    name_recording(program, name, sizeof name);
    int directory = directory_create_unique(parent, name, sizeof name);
    close(parent);
    if (directory < 0)
        return directory;

    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    snprintf(path + length, PATH_MAX - length, "/%s", name);
    struct record manifest = {
        RECORD_MANIFEST, .manifest = {clock_read(CLOCK_REALTIME), ARCH_ELF_MACHINE, boot_identity(),
                                      bytes_of(program), bytes_of(LINESMAN_VERSION)}};
    int result = add_to_file(directory, MANIFEST_FILE, &manifest);
    close(directory);
    if (result == 0)
        mark_as_latest(path);
    return result;
}

int recording_add_record(const char *path, const char *file, const struct record *record) {
    int directory = directory_open_own(path, false);
    if (directory < 0)
        return directory;
    int result = add_to_file(directory, file, record);
    close(directory);
    return result;
}

int recording_add_problem(const char *path, enum problem problem, const char *explanation) {
    return recording_add_record(
        path, MANIFEST_FILE,
        &(struct record){RECORD_PROBLEM, .problem = {problem, bytes_of(explanation)}});
}

void recording_explain_failure(const char *output, int error, char *text, size_t capacity) {
    char home[HOME_PATH_SIZE];
    home_path(home);
    const char *cause = error == -ELOOP   ? "it is reached through a symbolic link"
                        : error == -EPERM ? "it is not private to this user"
                                          : error_text(-error);
    snprintf(text, capacity, "cannot record in %s: %s; set LINESMAN_OUTPUT to another directory",
             *output ? output : home, cause);
}
