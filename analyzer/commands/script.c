#include "analyzer/commands/input.h"
#include "analyzer/metrics/meter.h"
#include "analyzer/model/each.h"
#include "analyzer/views/script/filter.h"
#include "analyzer/views/script/sample.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCK_SIZE (64 * KIB)

struct request {
    GStrv fields, pids, tids, commands, symbols, times;
    char *format, *metrics;
    gboolean hits;
};

struct script {
    struct filter filter;
    struct script_view view;
    void (*write)(struct script_view *view, const struct script_sample *sample);
    struct meter *meter;
    GArray *values;
    bool printed, has_readings;
};

static void request_clear(struct request *request) {
    g_strfreev(request->fields);
    g_strfreev(request->pids);
    g_strfreev(request->tids);
    g_strfreev(request->commands);
    g_strfreev(request->symbols);
    g_strfreev(request->times);
    g_free(request->format);
    g_free(request->metrics);
}

/* A sink cannot stop its reader, so a failure ends the process. */
static void flush(GString *out) {
    if (fwrite(out->str, 1, out->len, stdout) != out->len || fflush(stdout) != 0)
        _exit(errno == EPIPE ? 0 : complain("cannot write the output: %s", g_strerror(errno)));
    g_string_truncate(out, 0);
}

static void take(void *context, const struct event *event) {
    struct script *script = context;
    struct script_view *view = &script->view;
    if (!filter_passes(&script->filter, event))
        return;
    struct script_sample sample = {event, command_of(event), NULL, 0, script->values};
    if ((view->fields & FIELD_SYM) || script->filter.symbols)
        sample.symbol = label_symbol(view->labels, event->location, &sample.offset);
    if (!filter_passes_symbol(&script->filter, sample.symbol))
        return;
    script->printed = true;
    if ((view->fields & FIELD_METRIC) && event->details->reading_count) {
        script->has_readings = true;
        meter_add(script->meter, event->details);
        meter_take(script->meter, script->values);
    } else if (script->values->len) {
        g_array_set_size(script->values, 0);
    }
    script->write(view, &sample);
    if (view->out->len >= BLOCK_SIZE)
        flush(view->out);
}

static bool configure(struct script *script, const struct request *request) {
    g_autoptr(GError) error = NULL;
    struct filter *filter = &script->filter;
    bool json = request->format && g_ascii_strcasecmp(request->format, "json") == 0;
    if (request->format && !json && g_ascii_strcasecmp(request->format, "text") != 0)
        return !complain("unknown format '%s'; expected text or json", request->format);
    script->write = json ? script_write_json : script_write_text;
    script->view.fields = DEFAULT_FIELDS | (json ? FIELD_PID : 0);
    for (char **list = request->fields; list && *list; list++) {
        if (!fields_parse(*list, &script->view.fields, &error))
            return !complain("%s", error->message);
    }
    filter->hits = request->hits;
    filter_set_names(&filter->commands, request->commands);
    filter_set_names(&filter->symbols, request->symbols);
    return (filter_set_ids(&filter->pids, request->pids, "--pid", &error) &&
            filter_set_ids(&filter->tids, request->tids, "--tid", &error) &&
            filter_set_times(filter, request->times, &error)) ||
           !complain("%s", error->message);
}

/* Most of the built-in metrics lack their counters in any one run, and that is no news. */
static void explain_absences(const struct script *script, const struct metrics *metrics,
                             const char *asked_for) {
    if (!script->printed)
        complain("warning: there is no sample to print");
    else if (!script->has_readings && (script->view.fields == FIELD_METRIC || asked_for))
        complain("warning: metrics need counters; record with: linesman record --events LIST");
    if (!script->has_readings)
        return;
    if (metrics->lacks_built_in)
        complain("warning: there are no built-in metrics, since metrics.ini is neither beside "
                 "linesman nor in ../share/linesman");
    EACH_POINTER (struct metric, metric, metrics->all) {
        const char *lack =
            g_strcmp0(metric->path, asked_for) == 0 ? meter_lack(script->meter, metric) : NULL;
        if (lack)
            complain("warning: [%s] needs '%s', which was not counted", metric->name, lack);
    }
}

static int print(struct script *script, struct profile *profile, const struct metrics *metrics,
                 const char *asked_for) {
    g_autoptr(Namer) namer = namer_new(profile);
    g_autoptr(GString) out = g_string_sized_new(2 * BLOCK_SIZE);
    g_autoptr(GArray) values = NEW_ARRAY(struct metric_value);
    g_autofree struct phrases *phrases = g_new0(struct phrases, 3);
    script->view.out = out;
    script->view.tasks = &phrases[0];
    script->view.events = &phrases[1];
    script->view.code = &phrases[2];
    script->view.labels = labels_new(profile, namer);
    script->view.profile = profile;
    script->meter = meter_new(metrics);
    script->values = values;
    setvbuf(stdout, NULL, _IONBF, 0); /* `out` is the buffer */
    bool read = command_read_input(profile, (struct sink){take, script, false});
    flush(out);
    if (read) {
        command_warn(profile, namer);
        explain_absences(script, metrics, asked_for);
    }
    meter_free(script->meter);
    labels_free(script->view.labels);
    return read ? 0 : EXIT_ERROR;
}

static int run(const struct command *command, char **arguments) {
    INPUT_OPTIONS input = {0};
    __attribute__((cleanup(request_clear))) struct request request = {0};
    const GOptionEntry options[] = {
        {"fields", 'F', 0, G_OPTION_ARG_STRING_ARRAY, &request.fields,
         "Print these; +FIELD and -FIELD change the default", "FIELDS"},
        {"format", 'f', 0, G_OPTION_ARG_STRING, &request.format,
         "text (the default), or json for JSON Lines", "FORMAT"},
        {"pid", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.pids, "Only these processes", "PIDS"},
        {"tid", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.tids, "Only these threads", "TIDS"},
        {"comm", 'c', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.commands,
         "Only threads with these names", "NAMES"},
        {"comms", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME_ARRAY, &request.commands, NULL,
         NULL},
        {"symbols", 'S', 0, G_OPTION_ARG_FILENAME_ARRAY, &request.symbols,
         "Only samples in these functions", "NAMES"},
        {"time", 0, 0, G_OPTION_ARG_STRING_ARRAY, &request.times,
         "Only these seconds; either end may be left out", "START,END"},
        {"hits", 0, 0, G_OPTION_ARG_NONE, &request.hits,
         "Also print the hits of watchpoints and breakpoints", NULL},
        METRICS_ENTRY(request.metrics),
        INPUT_ENTRIES(input),
        {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, false);
    struct script script = {0};
    g_autoptr(Metrics) metrics =
        operands && configure(&script, &request) ? command_load_metrics(request.metrics) : NULL;
    g_autoptr(Profile) profile = metrics ? command_open_input(&input, operands) : NULL;
    int status = profile ? print(&script, profile, metrics, request.metrics) : EXIT_ERROR;
    filter_clear(&script.filter);
    return status;
}

const struct command SCRIPT_COMMAND = {
    "script", "[INPUT]", "Print every sample, with its counters and metrics",
    INPUT_HELP
    "FIELDS are comm, tid, cpu, time, period, event, ip, sym, symoff, dso and metric by\n"
    "default, and also pid, addr, srcline, brstack and variable.\n\n"
    "Examples:\n"
    "  linesman record --events page-faults,context-switches -- ./app\n"
    "  linesman script -F +addr,+variable --symbols worker\n"
    "  linesman script --format json -F tid,time,metric perf.data\n",
    run};
