#include "analyzer/commands/side.h"
#include "analyzer/findings/analyse.h"
#include "analyzer/views/gate_text.h"
#include "analyzer/views/sarif.h"

static int judge(const struct side *current, const struct digest *baseline, const char *config,
                 double budget, bool as_sarif) {
    struct settings settings;
    char file[PATH_MAX];
    const struct report *report = current->report;
    g_autofree char *executable =
        report->executable ? g_path_get_basename(report->executable) : NULL;
    if (!command_load_settings(
            (struct settings_request){.app = report->program, .alias = executable, .file = config},
            &settings, file))
        return EXIT_ERROR;
    struct gate gate = gate_judge(current->digest, baseline, settings.suppress, budget);
    struct page page = page_open(stdout);
    if (as_sarif)
        gate_write_sarif(&gate, stdout);
    else
        gate_write_text(&gate, &page);
    command_warn(current->profile, report->namer);
    gate_clear(&gate);
    return (int)gate.result;
}

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    g_autofree char *percentage = NULL, *baseline_path = NULL, *config = NULL, *format = NULL;
    const GOptionEntry options[] = {
        {"budget", 0, 0, G_OPTION_ARG_STRING, &percentage,
         "The share of CPU time that false sharing may take (default 1)", "PERCENT"},
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path,
         "Accept the findings of this JSON report or recording", "FILE"},
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &config,
         "Take the suppressions from this settings file", "FILE"},
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "text (the default) or sarif", "FORMAT"},
        INPUT_ENTRIES(input),
        {0}};
    g_auto(GStrv) inputs = command_parse(command, arguments, options, false);
    double budget = DEFAULT_LEAST_SHARE;
    int form = inputs
                   ? command_choose("format", format, (const char *const[]){"text", "sarif", NULL})
                   : -1;
    if (form < 0 || !command_parse_share("--budget", percentage, &budget))
        return EXIT_ERROR;
    SIDE baseline = {0};
    SIDE current = {0};
    if ((baseline_path && !side_load(&baseline, &input, baseline_path)) ||
        !side_analyse(&current, &input, inputs, 0))
        return EXIT_ERROR;
    return judge(&current, baseline.digest, config, budget, form);
}

const struct command CHECK_COMMAND = {
    "check", "[INPUT...]", "Fail if false sharing is over a budget, for CI",
    INPUT_HELP
    "The budget also holds for what is expected on more CPUs, and one thread may lose ten\n"
    "times the budget of its own time.\n\n"
    "The exit status is 0 for a pass, 1 if false sharing is over the budget, 2 for an "
    "error, and 3\n"
    "if there is too little data to tell.\n\n"
    "Examples:\n"
    "  linesman record -- ./benchmark && linesman check --budget 2\n"
    "  linesman report --format json --min-share 0 > baseline.json\n"
    "  linesman check --baseline baseline.json --format sarif > linesman.sarif\n",
    run};
