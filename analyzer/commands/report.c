#include "analyzer/analysis/analyse.h"
#include "analyzer/commands/command.h"
#include "analyzer/machine/contention_costs.h"
#include "analyzer/readers/locate.h"
#include "analyzer/readers/perf_data.h"
#include "analyzer/readers/recording.h"
#include "analyzer/views/json.h"
#include "analyzer/views/text.h"

static bool parse_percentage(const char *text, double *share) {
    char *end;
    *share = g_ascii_strtod(text, &end) / 100;
    return end > text && (!*end || strcmp(end, "%") == 0) && *share >= 0 && *share <= 1;
}

static int run(const struct command *command, char **arguments) {
    g_autofree char *format = NULL, *percentage = NULL, *line_size = NULL, *grouping = NULL;
    gboolean latent = FALSE, debuginfod = FALSE;
    const GOptionEntry options[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "text (the default) or json", "FORMAT"},
        {"min-share", 0, 0, G_OPTION_ARG_STRING, &percentage,
         "Leave out findings below this share of CPU time (default 1)", "PERCENT"},
        {"by", 0, 0, G_OPTION_ARG_STRING, &grouping, "Total the CPU time by type and field instead",
         "type"},
        {"line-size", 0, 0, G_OPTION_ARG_STRING, &line_size,
         "64, or 128 for lines that are fetched in pairs", "BYTES"},
        {"latent", 0, 0, G_OPTION_ARG_NONE, &latent,
         "Also list heap objects that would collide if they moved", NULL},
        {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
         "Fetch debug information from $DEBUGINFOD_URLS", NULL},
        {0}};
    g_auto(GStrv) inputs = command_parse(command, arguments, options, false);
    if (!inputs)
        return EXIT_ERROR;
    bool json = format && g_ascii_strcasecmp(format, "json") == 0;
    struct options wanted = {DEFAULT_LEAST_SHARE,
                             g_strcmp0(line_size, "128") == 0  ? LONGEST_LINE
                             : g_strcmp0(line_size, "64") == 0 ? LINE_SIZE
                                                               : 0,
                             latent,
                             grouping != NULL,
                             debuginfod,
                             costs_measure_for};
    if (format && !json && g_ascii_strcasecmp(format, "text") != 0)
        return complain("unknown format '%s'; expected text or json", format);
    if (percentage && !parse_percentage(percentage, &wanted.least_share))
        return complain("bad value '%s' for --min-share; expected a percentage such as 0.5",
                        percentage);
    if (line_size && !wanted.line_size)
        return complain("bad value '%s' for --line-size; expected 64 or 128", line_size);
    if (grouping && g_ascii_strcasecmp(grouping, "type") != 0)
        return complain("bad value '%s' for --by; expected type", grouping);
    if (debuginfod && !g_getenv("DEBUGINFOD_URLS"))
        return complain("--debuginfod needs a server; set DEBUGINFOD_URLS");
    if (g_strv_length(inputs) > 1)
        return complain("report takes one recording at a time");

    g_autoptr(GError) error = NULL;
    g_autofree char *path = recording_locate(inputs[0], &error);
    struct profile *profile = !path ? NULL
                              : g_file_test(path, G_FILE_TEST_IS_DIR)
                                  ? recording_read(path, &error)
                                  : perf_data_read(path, &error);
    if (!profile)
        return complain("%s", error->message);
    struct report *report = analyse(profile, wanted);
    struct page page = page_open(stdout);
    if (json)
        report_write_json(report, stdout);
    else
        report_write_text(report, &page);
    report_free(report);
    profile_free(profile);
    return 0;
}

const struct command REPORT_COMMAND = {
    "report", "[RECORDING]", "Name the threads, variables and source lines that share cache lines",
    "RECORDING is a recording, or a directory of them, which stands for its latest.\n"
    "The default is this user's latest recording.\n\n"
    "Examples:\n"
    "  linesman report\n"
    "  linesman report --format json ./recordings > findings.json\n"
    "  linesman report --by type perf.data\n",
    run};
