#include "analyzer/naming/excerpt.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/debug_index.h"
#include "common/system/files.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CONTEXT_LINES 3
#define LARGEST_FILE (4 << 20)

/* A frame's module points into its binary's path, which tells binaries of one name apart. */
static struct binary *binary_of(struct namer *namer, const struct source_frame *frame) {
    EACH_POINTER (struct binary, binary, namer_binaries(namer)) {
        if (binary && path_basename(binary->module->path) == frame->module && binary_debug(binary))
            return binary;
    }
    return NULL;
}

/* A relative name is from where the compiler ran, and never from where the report is made. */
static char *full_path(struct binary *binary, const struct source_frame *frame) {
    if (g_path_is_absolute(frame->file))
        return g_strdup(frame->file);
    g_autoptr(GArray) scopes = debug_index_scopes(binary_debug(binary), frame->address);
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    if (!scopes->len || !dwarf_diecu(&g_array_index(scopes, Dwarf_Die, 0), &unit, NULL, NULL))
        return NULL;
    const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
    return folder && g_path_is_absolute(folder) ? g_build_filename(folder, frame->file, NULL)
                                                : NULL;
}

/* It looks before it opens, since opening a device or a pipe has effects. */
static char *read_text(const char *path, uint64_t latest) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_FILE || modification_time(&status) > latest)
        return NULL;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    size_t size = (size_t)status.st_size;
    g_autofree char *text = g_malloc0(size + 1);
    bool whole = read(file, text, size) == status.st_size;
    close(file);
    return whole && strlen(text) == size ? g_steal_pointer(&text) : NULL;
}

struct excerpt excerpt_around(struct namer *namer, const struct source_frame *frame) {
    struct binary *binary =
        frame->file && frame->line && !frame->library ? binary_of(namer, frame) : NULL;
    g_autofree char *path = binary ? full_path(binary, frame) : NULL;
    struct stat built;
    g_autofree char *text = path && stat(binary->module->file, &built) == 0
                                ? read_text(path, modification_time(&built))
                                : NULL;
    unsigned first = frame->line - MIN(frame->line - 1, CONTEXT_LINES), number = 1;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (char *at = text; at && *at && number <= (uint64_t)frame->line + CONTEXT_LINES; number++) {
        char *line = strsep(&at, "\n");
        if (number >= first)
            g_strv_builder_add(lines, g_strchomp(line));
    }
    return (struct excerpt){first, text && number > frame->line ? g_strv_builder_end(lines) : NULL};
}
