#include "analyzer/findings/analyse.h"

#include "analyzer/commands/side.h"
#include "analyzer/views/changes.h"

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    g_autofree char *percentage = NULL, *format = NULL;
    const GOptionEntry options[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "text (the default) or json", "FORMAT"},
        {"min-share", 0, 0, G_OPTION_ARG_STRING, &percentage,
         "Leave out findings below this share, as report does (default 1)", "PERCENT"},
        BINARY_ENTRIES(input),
        {0}};
    g_auto(GStrv) inputs = command_parse(command, arguments, options, false);
    double least_share = DEFAULT_LEAST_SHARE;
    int form =
        inputs ? command_choose("format", format, (const char *const[]){"text", "json", NULL}) : -1;
    if (form < 0 || !command_parse_share("--min-share", percentage, &least_share))
        return EXIT_ERROR;
    if (g_strv_length(inputs) != 2)
        return complain("diff takes two inputs, as in: linesman diff before after");
    SIDE before = {0};
    SIDE after = {0};
    if (!side_load(&before, &input, inputs[0]) || !side_load(&after, &input, inputs[1]))
        return EXIT_ERROR;
    g_autoptr(GArray) changes = changes_between(before.digest, after.digest, least_share);
    struct page page = page_open(stdout);
    if (form)
        changes_write_json(changes, before.digest, after.digest, stdout);
    else
        changes_write_text(changes, before.digest, after.digest, &page);
    return 0;
}

const struct command DIFF_COMMAND = {
    "diff", "OLD NEW", "List the findings that are fixed, new or changed",
    "Each is a recording, a perf.data, or a report that was saved as JSON. Findings are matched "
    "by\n"
    "name. A recording needs its own build of the program, so pack it before rebuilding.\n\n"
    "Examples:\n"
    "  linesman record -o before -- ./app && linesman pack before\n"
    "  make && linesman record -o after -- ./app && linesman diff before after\n",
    run};
