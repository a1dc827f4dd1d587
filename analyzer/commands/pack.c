#include "analyzer/commands/input.h"
#include "analyzer/machine/contention_costs.h"
#include "analyzer/model/each.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Keeps the time, which identifies a file that has no build id. The copy appears whole or not at
 * all. */
static bool copy_file(const char *from, const char *to, uint64_t *total) {
    g_autofree char *folder = g_path_get_dirname(to), *draft = g_strconcat(to, ".XXXXXX", NULL);
    struct stat status;
    int source = g_mkdir_with_parents(folder, 0700) == 0 ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    int copy = source >= 0 && fstat(source, &status) == 0 ? g_mkstemp(draft) : -1;
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0 && (sent = sendfile(copy, source, NULL, 1024 * MIB)) > 0)
        *total += (uint64_t)sent;
    bool copied = sent == 0 &&
                  futimens(copy, (struct timespec[]){status.st_atim, status.st_mtim}) == 0 &&
                  rename(draft, to) == 0;
    if (!copied)
        complain("cannot copy %s to %s: %s", from, to, g_strerror(errno));
    if (copy >= 0) {
        unlink(draft);
        close(copy);
    }
    if (source >= 0)
        close(source);
    return copied;
}

static void note_stack(GHashTable *used, const struct stack *stack) {
    for (unsigned i = 0; stack && i < stack->depth; i++)
        g_hash_table_add(used, GSIZE_TO_POINTER(location_module(stack->frames[i])));
}

static void note_event(void *used, const struct event *event) {
    g_hash_table_add(used, GSIZE_TO_POINTER(location_module(event->location)));
    for (unsigned i = 0; i < event->details->branch_count; i++)
        g_hash_table_add(used, GSIZE_TO_POINTER(location_module(event->details->branches[i].from)));
}

static void note_maps(const struct profile *profile, GHashTable *used) {
    g_autoptr(GList) stacks = g_hash_table_get_keys(profile->stacks);
    for (GList *at = stacks; at; at = at->next)
        note_stack(used, at->data);
    EACH_POINTER (struct object, object, profile->objects)
        g_hash_table_add(used, GSIZE_TO_POINTER(location_module(object->location)));
    EACH_POINTER (struct thread, thread, profile->threads)
        g_hash_table_add(used, GSIZE_TO_POINTER(location_module(thread->entry)));
}

static bool pack_binary(struct binary *binary, const char *symbols, uint64_t *total) {
    const struct module *module = binary->module;
    /* Made canonical first, so that no ".." in a recorded path leads out of the recording. */
    g_autofree char *path = g_canonicalize_filename(module->path, "/"),
                    *copy = g_build_filename(symbols, path, NULL);
    const char *debug_file = binary_debug_file(binary);
    g_autofree char *debug_copy =
        debug_file && strlen(module->build_id) > 2
            ? g_strdup_printf("%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", symbols,
                              module->build_id, module->build_id + 2)
            : NULL;
    return copy_file(module->file, copy, total) &&
           (!debug_copy || copy_file(debug_file, debug_copy, total));
}

static bool is_executable(const struct profile *profile, const struct module *module) {
    EACH_POINTER (struct process, process, profile->processes) {
        if (strcmp(process->executable, module->path) == 0)
            return true;
    }
    return false;
}

static int pack(struct profile *profile) {
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    if (!g_file_test(profile->path, G_FILE_TEST_IS_DIR))
        return complain(
            "pack takes a recording. For a perf.data, copy the binaries and use --symfs");
    if (!command_read_input(profile, (struct sink){note_event, used, true}))
        return EXIT_ERROR;
    note_maps(profile, used);
    g_autoptr(Namer) namer = namer_new(profile);
    g_autofree char *symbols = g_build_filename(profile->path, SYMBOLS_DIRECTORY, NULL);
    uint64_t total = 0;
    unsigned count = 0;
    const char *lost = NULL;
    for (guint i = 1; i < profile->modules->len; i++) {
        struct binary *binary = g_hash_table_contains(used, GUINT_TO_POINTER(i))
                                    ? namer_binary(namer, location_make(i, 0))
                                    : NULL;
        if (binary && binary->file && !pack_binary(binary, symbols, &total))
            return EXIT_ERROR;
        count += binary && binary->file;
        lost = binary && !binary->file && is_executable(profile, binary->module)
                   ? binary->module->path
                   : lost;
    }
    if (!profile->costs.handover)
        costs_measure_for(profile->path, profile->boot, &profile->costs);
    command_warn(profile, namer);
    if (lost)
        return complain("cannot pack %s, which is gone or has been rebuilt; record again", lost);
    g_autofree char *size = g_format_size(total);
    complain("packed %u binaries (%s) into %s, which can now be copied anywhere", count, size,
             profile->path);
    return 0;
}

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    g_auto(GStrv) operands =
        command_parse(command, arguments, (const GOptionEntry[]){INPUT_ENTRIES(input), {0}}, false);
    g_autoptr(Profile) profile = operands ? command_open_input(&input, operands) : NULL;
    return profile ? pack(profile) : EXIT_ERROR;
}

const struct command PACK_COMMAND = {
    "pack", "[RECORDING]", "Copy the binaries that a recording needs into it",
    "It can then be read on another machine, or after the program has been rebuilt. It holds the\n"
    "program and its debug information from then on, but no source.\n\n"
    "Examples:\n"
    "  linesman pack\n"
    "  linesman pack runs && tar -czf runs.tar.gz runs\n",
    run};
