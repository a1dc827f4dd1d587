#include "analyzer/readers/agent/directory.h"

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

bool directory_has(const char *directory, const char *name) {
    g_autofree char *path = g_build_filename(directory, name, NULL);
    return access(path, F_OK) == 0;
}

/* Not mapped, because a file that shrinks under a mapping is a crash. */
GBytes *file_load(const char *path, const char **fault) {
    struct stat status;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0) {
        *fault = g_strerror(errno);
        return NULL;
    }
    GBytes *bytes = NULL;
    *fault = "not a regular file of at most 1 GiB";
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size <= RECORDING_SIZE_LIMIT) {
        char *data = g_malloc((size_t)status.st_size);
        ssize_t size = read(fd, data, (size_t)status.st_size);
        bytes = g_bytes_new_take(data, (size_t)MAX(size, 0));
    }
    close(fd);
    return bytes;
}
