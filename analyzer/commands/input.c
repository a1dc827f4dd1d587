#include "analyzer/commands/input.h"

#include "analyzer/commands/progress.h"
#include "analyzer/findings/warnings.h"
#include "analyzer/model/each.h"
#include "analyzer/model/store.h"
#include "analyzer/readers/input.h"
#include "analyzer/readers/merge.h"

#include <stdio.h>

void input_options_clear(struct input_options *options) {
    g_free(options->path);
    g_free(options->symfs);
}

static bool options_make_sense(const struct input_options *options, char **operands) {
    if (g_strv_length(operands) + (options->path != NULL) > 1)
        return !complain("%s takes one input", g_get_prgname());
    if (options->debuginfod && !g_getenv("DEBUGINFOD_URLS"))
        return !complain("--debuginfod needs a server; set DEBUGINFOD_URLS");
    if (options->symfs && !g_file_test(options->symfs, G_FILE_TEST_IS_DIR))
        return !complain("--symfs needs a directory, and %s is none", options->symfs);
    return true;
}

struct profile *command_open_input(const struct input_options *options, char **operands) {
    if (!options_make_sense(options, operands))
        return NULL;
    /* libdw would otherwise send build ids to whichever server this names. */
    if (!options->debuginfod)
        g_unsetenv("DEBUGINFOD_URLS");
    g_autoptr(GError) error = NULL;
    struct profile *profile = input_open(options->path ? options->path : operands[0], &error);
    if (!profile)
        complain("%s", error->message);
    else if (options->symfs)
        profile->symfs = g_string_chunk_insert(profile->strings, options->symfs);
    return profile;
}

bool command_read_input(struct profile *profile, struct sink sink) {
    g_autoptr(GError) error = NULL;
    bool read = input_read(profile, progress_start(sink), &error);
    progress_end();
    return read || !complain("%s", error->message);
}

bool command_load_input(struct profile *profile) {
    bool read = command_read_input(profile, store_sink(profile));
    store_finish(profile);
    return read;
}

struct profile *command_load_inputs(const struct input_options *options, char **operands) {
    bool merges = !options->path && g_strv_length(operands) > 1;
    g_autoptr(Profile) profile =
        command_open_input(options, merges ? (char *[]){operands[0], NULL} : operands);
    if (!profile || !merges)
        return profile && command_load_input(profile) ? g_steal_pointer(&profile) : NULL;
    g_autoptr(GError) error = NULL;
    bool read = merge_inputs(profile, operands, progress_start(store_sink(profile)), &error);
    progress_end();
    store_finish(profile);
    return read || !complain("%s", error->message) ? g_steal_pointer(&profile) : NULL;
}

void command_warn(const struct profile *profile, const struct namer *namer) {
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    warn_of_recording(warnings, profile, NULL);
    warn_of_binaries(warnings, namer);
    fflush(stdout);
    EACH_POINTER (char, warning, warnings)
        complain("warning: %s", warning);
}

bool command_parse_share(const char *option, const char *text, double *share) {
    char *end = NULL;
    *share = text ? g_ascii_strtod(text, &end) / 100 : *share;
    return !text ||
           (end > text && (!*end || strcmp(end, "%") == 0) && *share >= 0 && *share <= 1) ||
           !complain("bad value '%s' for %s; expected a percentage such as 0.5", text, option);
}
