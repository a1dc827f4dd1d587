#include "analyzer/commands/input.h"
#include "analyzer/findings/analyse.h"
#include "analyzer/model/store.h"
#include "analyzer/views/c2c/browser.h"
#include "analyzer/views/c2c/text.h"

#include <unistd.h>

/* GLib's option callbacks get no context of ours. */
static struct {
    enum c2c_sort sort;
    struct tally_options tally;
    struct c2c_display display;
    gboolean statistics_only, as_text, show_all;
} wanted = {SORT_BEST, {LINE_SIZE, BY_CODE, false}, {0, false, true}, FALSE, FALSE, FALSE};

static gboolean refuse(GError **error, const char *name, const char *value, const char *expected) {
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                "bad value '%s' for %s; expected %s", value, name, expected);
    return FALSE;
}

#define OPTION(function)                                                                           \
    static gboolean function(const char *name G_GNUC_UNUSED, const char *value G_GNUC_UNUSED,      \
                             gpointer unused G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)

OPTION(set_sort) {
    for (wanted.sort = 0; wanted.sort < SORT_COUNT; wanted.sort++) {
        if (g_ascii_strcasecmp(value, SORT_KINDS[wanted.sort].option) == 0)
            return TRUE;
    }
    return refuse(error, name, value, "tot, lcl, rmt, peer, llc or time");
}

OPTION(set_coalescing) {
    static const char *const names[] = {"pid", "tid", "iaddr", "dso"}; /* as in enum coalescing */
    g_auto(GStrv) fields = g_strsplit(value, ",", -1);
    wanted.tally.coalescing = 0;
    for (char **field = fields; *field; field++) {
        size_t bit = 0;
        while (bit < COUNT_OF(names) && g_ascii_strcasecmp(g_strstrip(*field), names[bit]) != 0)
            bit++;
        if (bit == COUNT_OF(names) && g_ascii_strcasecmp(*field, "offset") != 0)
            return refuse(error, name, *field, "some of pid, tid, iaddr and dso");
        wanted.tally.coalescing |= bit < COUNT_OF(names) ? 1U << bit : 0;
    }
    return TRUE;
}

OPTION(set_callers) {
    static const char *const styles[] = {"none",   "graph",  "flat",   "fractal",
                                         "folded", "caller", "callee", NULL};
    g_autofree char *style = value ? g_strndup(value, strcspn(value, ",")) : NULL;
    wanted.tally.callers = g_strcmp0(style, "none") != 0;
    return !style || g_strv_contains(styles, style) ||
           refuse(error, name, value, "graph or none; name the input with -i");
}

OPTION(add_node_detail) {
    wanted.display.node_detail++;
    return TRUE;
}

/* The browser shows the analysis of a line too. */
static void tally_and_store(void *context, const struct event *event) {
    struct c2c_tally *tally = context;
    c2c_tally_add(tally, event);
    store_event((struct profile *)tally->profile, event);
}

static bool browse(struct profile *profile, struct c2c_tally *tally) {
    store_finish(profile);
    struct report *report =
        analyse(profile, (struct options){.line_size = tally->options.line_size});
    bool browsed = c2c_browse(tally, report, wanted.sort, wanted.show_all, wanted.display);
    if (browsed)
        command_warn(profile, report->namer);
    report_free(report);
    return browsed;
}

static void print(const struct profile *profile, struct c2c_tally *tally) {
    g_autoptr(Namer) namer = namer_new(profile);
    struct ranking *ranking = ranking_new(tally, namer, wanted.sort, wanted.show_all);
    c2c_write_statistics(ranking, stdout);
    if (!wanted.statistics_only)
        c2c_write_tables(ranking, &wanted.display, stdout);
    ranking_free(ranking);
    command_warn(profile, namer);
}

static int show(struct profile *profile) {
    bool interactive = isatty(STDOUT_FILENO) && !wanted.as_text && !wanted.statistics_only;
    struct c2c_tally *tally = c2c_tally_new(profile, wanted.tally);
    bool read = command_read_input(
        profile, (struct sink){interactive ? tally_and_store : c2c_tally_add, tally, true});
    if (read && !(interactive && tally->lines->len && browse(profile, tally)))
        print(profile, tally);
    c2c_tally_free(tally);
    return read ? 0 : EXIT_ERROR;
}

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    gboolean full_symbols = FALSE, no_source = FALSE, double_lines = FALSE, ignored = FALSE;
    g_autofree char *vmlinux = NULL;
    const GOptionEntry options[] = {
        {"display", 'd', 0, G_OPTION_ARG_CALLBACK, set_sort,
         "Sort on tot, lcl or rmt HITMs, peer, llc or time", "TYPE"},
        {"coalesce", 'c', 0, G_OPTION_ARG_CALLBACK, set_coalescing,
         "Tell rows apart by pid, tid, iaddr (the default) or dso", "FIELDS"},
        {"node-info", 'N', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, add_node_detail,
         "Show more about each node; twice lists its CPUs", NULL},
        {"call-graph", 'g', G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, set_callers,
         "Show each row's callers", "[none]"},
        {"stats", 0, 0, G_OPTION_ARG_NONE, &wanted.statistics_only, "Print only the statistics",
         NULL},
        {"stdio", 0, 0, G_OPTION_ARG_NONE, &wanted.as_text, "Print text even on a terminal", NULL},
        {"show-all", 0, 0, G_OPTION_ARG_NONE, &wanted.show_all, "Show lines with under 0.1% too",
         NULL},
        {"full-symbols", 0, 0, G_OPTION_ARG_NONE, &full_symbols, "Do not cut symbols short", NULL},
        {"no-source", 0, 0, G_OPTION_ARG_NONE, &no_source, "Leave out the source lines", NULL},
        {"double-cl", 0, 0, G_OPTION_ARG_NONE, &double_lines, "Take lines in adjacent pairs", NULL},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &ignored, "Ignored: anyone's file is read", NULL},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &ignored, "Ignored: warnings are always shown",
         NULL},
        {"vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &vmlinux, "Ignored, with a warning", "FILE"},
        INPUT_ENTRIES(input),
        {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, false);
    if (!operands)
        return EXIT_ERROR;
    if (g_strcmp0(operands[0], "record") == 0)
        return complain("to record, run: linesman record -- COMMAND");
    if (vmlinux)
        complain("warning: -k is ignored. Kernel functions are named from /proc/kallsyms, under "
                 "the kernel that was recorded.");
    wanted.display.full_symbols = full_symbols;
    wanted.display.source_lines = !no_source;
    wanted.tally.line_size = double_lines ? LONGEST_LINE : LINE_SIZE;
    g_autoptr(Profile) profile =
        command_open_input(&input, operands + (g_strcmp0(operands[0], "report") == 0));
    return profile ? show(profile) : EXIT_ERROR;
}

const struct command C2C_COMMAND = {"c2c", "[INPUT]", "Show the tables of perf c2c, with variables",
                                    INPUT_HELP
                                    "On a terminal it is a browser, in which ? lists the keys.\n\n"
                                    "Examples:\n"
                                    "  linesman c2c\n"
                                    "  linesman c2c -i perf.data --stdio -d lcl -c tid,iaddr -NN\n",
                                    run};
