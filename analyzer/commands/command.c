#include "analyzer/commands/command.h"

#include "analyzer/commands/progress.h"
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

char *command_find_agent(void) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *directory = g_path_get_dirname(self ? self : ".");
    g_autofree char *agent = g_build_filename(directory, "libagent.so", NULL);
    if (access(agent, R_OK) != 0) {
        g_free(agent);
        agent = g_canonicalize_filename("../lib/linesman/libagent.so", self ? directory : NULL);
    }
    return access(agent, R_OK) == 0 ? g_steal_pointer(&agent) : NULL;
}
