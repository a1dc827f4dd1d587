#include "analyzer/readers/agent/directory.h"

#include "analyzer/model/each.h"
#include "linesman/format.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gint compare_names(gconstpointer a, gconstpointer b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *directory_list(const char *directory, const char *prefix) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    }
    g_ptr_array_sort(paths, compare_names);
    return paths;
}

GPtrArray *directory_list_processes(const char *recording) {
    GPtrArray *processes = directory_list(recording, PROCESS_DIRECTORY_PREFIX);
    g_autoptr(GPtrArray) users = directory_list(recording, USER_DIRECTORY_PREFIX);
    EACH_POINTER (char, user, users)
        g_ptr_array_extend_and_steal(processes, directory_list(user, PROCESS_DIRECTORY_PREFIX));
    return processes;
}

bool directory_has(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return access(path, F_OK) == 0;
}

static int open_input(const char *path) {
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
}

bool file_measure(const char *path, uint64_t *size, const char **fault) {
    struct stat status;
    int fd = open_input(path);
    if (fd < 0) {
        *fault = g_strerror(errno);
        return false;
    }
    bool is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    close(fd);
    *size = is_regular ? (uint64_t)status.st_size : 0;
    *fault = "not a regular file";
    return is_regular;
}

/* Not mapped, because a file that shrinks under a mapping is a crash. Nor is it kept open, because
 * a recording can have more files than a process has descriptors. */
size_t file_read_part(const char *path, uint64_t offset, void *buffer, size_t size) {
    int fd = open_input(path);
    if (fd < 0)
        return 0;
    ssize_t count = pread(fd, buffer, size, (off_t)offset);
    close(fd);
    return (size_t)MAX(count, 0);
}

GBytes *file_load(const char *path, const char **fault) {
    uint64_t size;
    if (!file_measure(path, &size, fault))
        return NULL;
    if (size > 1024 * MIB) {
        *fault = "larger than 1 GiB";
        return NULL;
    }
    char *data = g_malloc(size);
    return g_bytes_new_take(data, file_read_part(path, 0, data, size));
}
