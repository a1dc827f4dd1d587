#include "common/recording/guests.h"

#include "common/recording/home.h"
#include "common/system/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define GUESTS_DIRECTORY ".guests"

/* Any other directory is the user's, and keeps its permissions. */
static bool holds_only_recordings(int directory) {
    _Alignas(struct dirent64) char buffer[4 * KIB];
    for (ssize_t size; (size = getdents64(directory, buffer, sizeof buffer)) > 0;) {
        for (char *at = buffer; at < buffer + size; at += ((struct dirent64 *)at)->d_reclen) {
            const char *name = ((struct dirent64 *)at)->d_name;
            char manifest[NAME_MAX + sizeof "/" MANIFEST_FILE];
            snprintf(manifest, sizeof manifest, "%.*s/" MANIFEST_FILE, NAME_MAX, name);
            if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                faccessat(directory, manifest, F_OK, 0) != 0)
                return false;
        }
    }
    return true;
}

static void allow_passage(int recording, const char *name, bool only_if_ours) {
    struct stat status;
    int fd = openat(recording, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (fstat(fd, &status) == 0 && (!only_if_ours || holds_only_recordings(fd)))
        fchmod(fd, status.st_mode | S_IXGRP | S_IXOTH);
    close(fd);
}

/* By the modes of the directories above it. A server has changed its group by now. */
static bool is_in_reach(const char *path, uid_t user) {
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        char above[PATH_MAX];
        struct stat status;
        snprintf(above, sizeof above, "%.*s", (int)(slash + 1 - path), path);
        if (stat(above, &status) != 0 ||
            !(status.st_mode & (status.st_uid == user        ? S_IXUSR
                                : status.st_gid == getegid() ? S_IXGRP
                                                             : S_IXOTH)))
            return false;
    }
    return true;
}

static bool give(int parent, const char *name, uid_t user) {
    return fchownat(parent, name, user, (gid_t)-1, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool link_to_home(int recording, const char *path, const char *name, uid_t user) {
    char home[HOME_PATH_SIZE], unique[NAME_MAX], target[PATH_MAX];
    int parent = home_open(true, home);
    if (parent < 0)
        return false;
    close(parent);
    snprintf(target, sizeof target, "%s/" GUESTS_DIRECTORY, home);
    if ((parent = directory_open_own(target, true)) < 0)
        return false;
    allow_passage(parent, ".", false);
    allow_passage(parent, "..", false);
    snprintf(unique, sizeof unique, "%s-%.100s", name, path_basename(path));
    int made = directory_create_unique(parent, unique, sizeof unique);
    snprintf(target, sizeof target, "%s/" GUESTS_DIRECTORY "/%s", home, unique);
    bool linked =
        made >= 0 && give(parent, unique, user) && symlinkat(target, recording, name) == 0;
    if (made >= 0 && !linked)
        unlinkat(parent, unique, AT_REMOVEDIR);
    if (made >= 0)
        close(made);
    close(parent);
    return linked;
}

bool recording_admit_user(const char *path, uid_t user, char directory[PATH_MAX]) {
    int recording = directory_open_own(path, false);
    if (recording < 0)
        return false;
    char name[32], home[HOME_PATH_SIZE], target[PATH_MAX];
    snprintf(name, sizeof name, USER_DIRECTORY_PREFIX "%u", user);
    home_path(home);
    allow_passage(recording, ".", false);
    allow_passage(recording, "..",
                  path + strlen(home) + 1 != path_basename(path) ||
                      strncmp(path, home, strlen(home)) != 0);
    /* Another process of the run may have come first. */
    bool linked = faccessat(recording, name, F_OK, 0) != 0 && !is_in_reach(path, user) &&
                  link_to_home(recording, path, name, user);
    if (link_read(recording, name, target, sizeof target))
        memcpy(directory, target, sizeof target);
    else if ((directory_create(recording, name) == 0 || errno == EEXIST) &&
             give(recording, name, user))
        snprintf(directory, PATH_MAX, "%.*s/%s", PATH_MAX - 64, path, name);
    close(recording);
    return linked;
}
