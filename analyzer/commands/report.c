#include "analyzer/commands/input.h"
#include "analyzer/findings/analyse.h"
#include "analyzer/machine/contention_costs.h"
#include "analyzer/views/html/html.h"
#include "analyzer/views/json.h"
#include "analyzer/views/text.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_HTML };

static int run(const struct command *command, char **arguments) {
    g_autofree char *format = NULL, *percentage = NULL, *line_size = NULL, *grouping = NULL;
    g_autofree char *metrics_path = NULL;
    gboolean latent = FALSE, no_source = FALSE;
    INPUT_OPTIONS input = {0};
    const GOptionEntry options[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "text (the default), json or html",
         "FORMAT"},
        {"min-share", 0, 0, G_OPTION_ARG_STRING, &percentage,
         "Leave out findings below this share of CPU time (default 1)", "PERCENT"},
        {"by", 0, 0, G_OPTION_ARG_STRING, &grouping, "Total the CPU time by type and field instead",
         "type"},
        {"line-size", 0, 0, G_OPTION_ARG_STRING, &line_size,
         "64, or 128 for lines that are fetched in pairs", "BYTES"},
        {"latent", 0, 0, G_OPTION_ARG_NONE, &latent,
         "Also list heap objects that would collide if they moved", NULL},
        METRICS_ENTRY(metrics_path),
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &no_source, "Leave source lines out of HTML", NULL},
        INPUT_ENTRIES(input),
        {0}};
    g_auto(GStrv) inputs = command_parse(command, arguments, options, false);
    int form = inputs ? command_choose("format", format,
                                       (const char *const[]){"text", "json", "html", NULL})
                      : -1;
    if (form < 0)
        return EXIT_ERROR;
    struct options wanted = {DEFAULT_LEAST_SHARE,
                             g_strcmp0(line_size, "128") == 0  ? LONGEST_LINE
                             : g_strcmp0(line_size, "64") == 0 ? LINE_SIZE
                                                               : 0,
                             latent, grouping != NULL, .breakdown = form == FORMAT_HTML};
    if (!command_parse_share("--min-share", percentage, &wanted.least_share))
        return EXIT_ERROR;
    if (line_size && !wanted.line_size)
        return complain("bad value '%s' for --line-size; expected 64 or 128", line_size);
    if (grouping && g_ascii_strcasecmp(grouping, "type") != 0)
        return complain("bad value '%s' for --by; expected type", grouping);
    g_autoptr(Metrics) metrics = command_load_metrics(metrics_path);
    wanted.metrics = metrics;
    g_autoptr(Profile) profile = metrics ? command_load_inputs(&input, inputs) : NULL;
    if (!profile)
        return EXIT_ERROR;
    struct report *report = analyse(profile, wanted);
    struct costs_record costs = profile->costs;
    if (report_wants_gains(report) &&
        (costs.handover || costs_measure_for(profile->path, profile->boot, &costs)))
        report_estimate_gains(report, &costs);
    struct page page = page_open(stdout);
    if (form == FORMAT_JSON)
        report_write_json(report, stdout);
    else if (form == FORMAT_HTML)
        report_write_html(report, !no_source, stdout);
    else
        report_write_text(report, &page);
    report_free(report);

    return 0;
}

const struct command REPORT_COMMAND = {
    "report", "[INPUT...]", "Name the threads, variables and source lines that share cache lines",
    INPUT_HELP "Several inputs are merged by variable and source line.\n\nExamples:\n"
               "  linesman report\n"
               "  linesman report --format json ./recordings > findings.json\n"
               "  linesman report --by type perf.data\n",
    run};
