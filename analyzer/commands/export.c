#include "analyzer/commands/input.h"
#include "analyzer/model/each.h"
#include "analyzer/views/export/folded.h"
#include "analyzer/views/export/pprof.h"

#include <errno.h>
#include <unistd.h>

static bool can_take_pprof(FILE *stream) {
    return !isatty(fileno(stream)) ||
           !complain("pprof is a binary format, and this is a terminal; add -o FILE");
}

static char *list_of(const GPtrArray *names) {
    GString *list = g_string_new("");
    EACH_POINTER (char, name, names)
        g_string_append_printf(list, "%s'%s'", list->len ? ", " : "", name);
    return g_string_free(list, FALSE);
}

static bool explain_events(const struct stacks *stacks, const char *glob) {
    g_autofree char *taken = list_of(stacks->taken), *others = list_of(stacks->others);
    if (!stacks->samples && !*others)
        return !complain("there are no samples to export; linesman report says why");
    if (!stacks->samples)
        return !complain("no samples are of '%s'; --event can choose %s",
                         glob ? glob : "task-clock", others);
    if (*others && !glob && stacks->profile->from_perf)
        complain("exporting only %s; --event can choose %s", taken, others);
    return true;
}

/* The file is opened last, so that a failure before that leaves it as it was. */
static bool write_out(struct stacks *stacks, bool as_pprof, const char *path) {
    FILE *stream = path ? fopen(path, "we") : stdout;
    if (!stream)
        return !complain("cannot write %s: %s", path, g_strerror(errno));
    bool written = !as_pprof || can_take_pprof(stream);
    if (written)
        (as_pprof ? pprof_write : folded_write)(stacks, stream);
    bool failed = ferror(stream);
    if (path && (fclose(stream) != 0 || failed))
        return !complain("cannot write %s: %s", path, g_strerror(errno));
    return written;
}

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    g_autofree char *format = NULL, *output = NULL, *glob = NULL;
    gboolean variables = FALSE;
    const GOptionEntry options[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "pprof or folded", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Write to this file", "FILE"},
        {"event", 'e', 0, G_OPTION_ARG_FILENAME, &glob,
         "Export the events that match, in place of the clock or the first", "GLOB"},
        {"variables", 0, 0, G_OPTION_ARG_NONE, &variables,
         "End each folded stack in the variable that it accessed", NULL},
        INPUT_ENTRIES(input),
        {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, false);
    if (!operands)
        return EXIT_ERROR;
    if (!format)
        return complain("export needs --format pprof or --format folded");
    bool as_pprof = g_ascii_strcasecmp(format, "pprof") == 0;
    if (!as_pprof && g_ascii_strcasecmp(format, "folded") != 0)
        return complain("unknown format '%s'; expected pprof or folded", format);
    const char *path = g_strcmp0(output, "-") == 0 ? NULL : output;
    if (as_pprof && !path && !can_take_pprof(stdout))
        return EXIT_ERROR;
    g_autoptr(Profile) profile = command_open_input(&input, operands);
    if (!profile)
        return EXIT_ERROR;
    g_autoptr(Namer) namer = namer_new(profile);
    g_autoptr(Stacks) stacks = stacks_new(profile, namer, glob, as_pprof || variables);
    if (!command_read_input(profile, (struct sink){stacks_add, stacks, true}) ||
        !explain_events(stacks, glob) || !write_out(stacks, as_pprof, path))
        return EXIT_ERROR;
    command_warn(profile, namer);
    if (profile->problems[PROBLEM_ONLY_FIRST_SAMPLES])
        complain("warning: %s", profile->problems[PROBLEM_ONLY_FIRST_SAMPLES]);
    return 0;
}

const struct command EXPORT_COMMAND = {
    "export", "[INPUT]", "Write the samples for pprof or a flame graph",
    INPUT_HELP "\nExamples:\n"
               "  linesman export --format pprof -o app.pb.gz\n"
               "  linesman export --format folded --variables | flamegraph.pl > app.svg\n",
    run};
