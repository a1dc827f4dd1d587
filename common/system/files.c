#include "common/system/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)
#define MOST_NAMESAKES 10000

ssize_t file_read(const char *path, char *buffer, size_t capacity) {
    /* Opening without blocking keeps a FIFO with no writer from hanging the caller. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return -errno;
    fcntl(fd, F_SETFL, 0);
    size_t size = 0;
    ssize_t count = 0;
    while (size < capacity && (count = read(fd, buffer + size, capacity - size)) > 0)
        size += (size_t)count;
    ssize_t result = count < 0 ? -errno : size == capacity ? -EFBIG : (ssize_t)size;
    buffer[size < capacity ? size : capacity - 1] = '\0';
    close(fd);
    return result;
}

long file_read_number(const char *path, long fallback) {
    char text[32], *end;
    if (file_read(path, text, sizeof text) <= 0)
        return fallback;
    long number = strtol(text, &end, 10);
    return end == text ? fallback : number;
}

int file_open_private(int directory, const char *name, int flags) {
    flags |= O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = openat(directory, name, flags);
    if (fd < 0 && errno == ENOENT && (fd = openat(directory, name, flags | O_CREAT, 0600)) >= 0)
        fchmod(fd, 0600);
    return fd < 0 ? -errno : fd;
}

int directory_create(int parent, const char *name) {
    struct stat status;
    if (mkdirat(parent, name, 0700) != 0)
        return -errno;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode) &&
        (status.st_mode & S_IRWXU) != S_IRWXU)
        fchmodat(parent, name, 0700, 0);
    return 0;
}

static int open_part(int parent, const char *name, bool create, bool last) {
    int fd = openat(parent, name, DIRECTORY_FLAGS | O_NOFOLLOW);
    if (fd < 0 && errno == ENOENT && create &&
        (directory_create(parent, name) == 0 || errno == EEXIST))
        fd = openat(parent, name, DIRECTORY_FLAGS | O_NOFOLLOW);
    if (fd >= 0)
        return fd;
    int error = errno;
    struct stat link;
    if (fstatat(parent, name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISLNK(link.st_mode))
        return -error;
    if (last || (link.st_uid != 0 && link.st_uid != geteuid()))
        return -ELOOP;
    fd = openat(parent, name, DIRECTORY_FLAGS);
    return fd < 0 ? -errno : fd;
}

static int open_parts(const char *path, bool create_last, bool create_others) {
    int fd = open("/", DIRECTORY_FLAGS);
    if (fd < 0)
        return -errno;
    for (path += strspn(path, "/"); *path && fd >= 0;) {
        char name[NAME_MAX + 1];
        size_t length = strcspn(path, "/");
        snprintf(name, sizeof name, "%.*s", (int)length, path);
        path += length + strspn(path + length, "/");
        int next = length > NAME_MAX
                       ? -ENAMETOOLONG
                       : open_part(fd, name, *path ? create_others : create_last, !*path);
        close(fd);
        fd = next;
    }
    return fd;
}

int directory_open(const char *path, bool create) {
    return open_parts(path, create, create);
}

static int keep_if_own(int fd) {
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0) &&
                   !(status.st_mode & (S_IWGRP | S_IWOTH))))
        return fd;
    close(fd);
    return -EPERM;
}

int directory_open_own(const char *path, bool create) {
    return keep_if_own(open_parts(path, create, false));
}

int directory_create_unique(int parent, char *stem, size_t capacity) {
    size_t length = strlen(stem);
    for (int number = 2; directory_create(parent, stem) != 0; number++) {
        if (errno != EEXIST || number > MOST_NAMESAKES)
            return -errno;
        snprintf(stem + length, capacity - length, ".%d", number);
    }
    return keep_if_own(open_part(parent, stem, false, true));
}

int link_replace(int directory, const char *name, const char *text) {
    if (symlinkat(text, directory, name) == 0)
        return 0;
    char draft[32];
    snprintf(draft, sizeof draft, ".new-%d", getpid());
    unlinkat(directory, draft, 0);
    if (symlinkat(text, directory, draft) != 0 || renameat(directory, draft, directory, name) != 0)
        return -errno;
    return 0;
}

bool link_read(int directory, const char *name, char *text, size_t capacity) {
    ssize_t length = readlinkat(directory, name, text, capacity);
    bool whole = length >= 0 && (size_t)length < capacity;
    text[whole ? length : 0] = '\0';
    return whole;
}

bool path_make_absolute(const char *path, char *absolute, size_t capacity) {
    size_t length = 0;
    if (path[0] != '/') {
        if (!getcwd(absolute, capacity - 1))
            return false;
        length = strlen(absolute);
        if (length > 1)
            absolute[length++] = '/';
        while (strncmp(path, "./", 2) == 0)
            path += 2;
    }
    return (size_t)snprintf(absolute + length, capacity - length, "%s", path) < capacity - length;
}

const char *path_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
