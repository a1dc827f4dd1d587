#include "analyzer/commands/input.h"
#include "analyzer/views/history_text.h"

#define DEFAULT_LEAST_SHARE 0.005

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    g_autofree char *percentage = NULL;
    const GOptionEntry options[] = {{"min-share", 0, 0, G_OPTION_ARG_STRING, &percentage,
                                     "Leave out what has less than this share (default 0.5)",
                                     "PERCENT"},
                                    INPUT_ENTRIES(input),
                                    {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, false);
    double least_share = DEFAULT_LEAST_SHARE;
    if (!operands || !command_parse_share("--min-share", percentage, &least_share))
        return EXIT_ERROR;
    g_autoptr(Profile) profile = command_open_input(&input, operands);
    if (!profile)
        return EXIT_ERROR;
    g_autoptr(Namer) namer = namer_new(profile);
    struct history *history = history_new(namer, profile);
    bool read = command_read_input(profile, (struct sink){history_add, history, false});
    if (read) {
        history_finish(history, least_share);
        history_write(history, namer, stdout);
        command_warn(profile, namer);
    }
    if (read && profile->problems[PROBLEM_ONLY_FIRST_SAMPLES])
        complain("warning: %s", profile->problems[PROBLEM_ONLY_FIRST_SAMPLES]);
    history_free(history);
    return read ? 0 : EXIT_ERROR;
}

const struct command BRANCHES_COMMAND = {
    "branches", "[INPUT]", "Show the branches and calls that lead to each sampled line",
    INPUT_HELP "\nExamples:\n"
               "  linesman record --branches -- ./app && linesman branches\n"
               "  perf record -b ./app && linesman branches perf.data\n",
    run};
