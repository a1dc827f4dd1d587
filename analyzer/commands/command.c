#include "analyzer/commands/command.h"

#include "analyzer/commands/progress.h"
#include "analyzer/metrics/metrics_file.h"
#include "analyzer/views/page.h"

#include <unistd.h>

GStrv command_parse(const struct command *command, char **arguments, const GOptionEntry *options,
                    bool stop_at_operand) {
    g_autofree char *program = g_strconcat("linesman ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->examples);
    g_option_context_set_strict_posix(context, stop_at_operand);
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!g_option_context_parse_strv(context, &rest, &error)) {
        complain("%s; see: %s --help", error->message, program);
        return NULL;
    }
    return g_strdupv(rest + (g_strcmp0(rest[1], "--") == 0 ? 2 : 1));
}

int complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = printable(message);
    progress_erase();
    fprintf(stderr, "linesman: %s\n", safe);
    return EXIT_ERROR;
}

static void complain_of_setting(void *count, const char *message) {
    enum { MOST_SHOWN = 20 };
    unsigned number = ++*(unsigned *)count;
    if (number <= MOST_SHOWN + 1)
        complain("%s", number <= MOST_SHOWN ? message : "further faults are not shown");
}

bool command_load_settings(struct settings_request request, struct settings *settings,
                           char file_used[PATH_MAX]) {
    unsigned count = 0;
    request.environment = environ;
    request.complain = complain_of_setting;
    request.context = &count;
    return settings_load(&request, settings, file_used) == 0;
}

/* Beside the executable, as in a build directory, or else where it would be installed. */
static char *find_own_file(const char *name, const char *installed_in) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = g_path_get_dirname(self ? self : ".");
    const char *const folders[] = {".", installed_in};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        g_autofree char *path = g_build_filename(directory, folders[i], name, NULL);
        if (access(path, R_OK) == 0)
            return g_canonicalize_filename(path, NULL);
    }
    return NULL;
}

char *command_find_agent(void) {
    return find_own_file("libagent.so", "../lib/linesman");
}

bool command_preload_agent(void) {
    g_autofree char *agent = command_find_agent();
    if (!agent)
        return !complain(
            "libagent.so is missing; it belongs beside linesman, or in ../lib/linesman");
    if (strpbrk(agent, " :"))
        return !complain("LD_PRELOAD cannot name %s, because of its space or colon; move linesman",
                         agent);
    const char *others = g_getenv("LD_PRELOAD");
    g_autofree char *list = g_strjoin(":", agent, others && *others ? others : NULL, NULL);
    return g_setenv("LD_PRELOAD", list, TRUE);
}

int command_choose(const char *what, const char *value, const char *const *names) {
    g_autoptr(GString) expected = g_string_new("");
    for (int i = 0; names[i]; i++) {
        if (!value || g_ascii_strcasecmp(value, names[i]) == 0)
            return i;
        g_string_append_printf(expected, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
    }
    complain("unknown %s '%s'; expected %s", what, value, expected->str);
    return -1;
}

struct metrics *command_load_metrics(const char *extra) {
    g_autofree char *built_in = find_own_file("metrics.ini", "../share/linesman");
    g_autofree char *own =
        g_build_filename(g_get_user_config_dir(), "linesman", "metrics.ini", NULL);
    const char *const paths[] = {built_in, access(own, F_OK) == 0 ? own : NULL, extra};
    g_autoptr(Metrics) metrics = metrics_new();
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i])
            metrics_read_file(metrics, paths[i], complain_of_setting, &faults);
    }
    metrics->lacks_built_in = !built_in;
    return faults ? NULL : g_steal_pointer(&metrics);
}
