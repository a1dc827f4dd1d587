/* The commands, and what they have in common. */
#pragma once

#include "common/settings/settings.h"

#include <glib.h>

#define EXIT_ERROR 2

struct command {
    const char *name, *arguments, *summary, *examples;
    /* `arguments` starts with the command's own name. Returns the exit status. */
    int (*run)(const struct command *command, char **arguments);
};

extern const struct command RECORD_COMMAND, REPORT_COMMAND, C2C_COMMAND, BRANCHES_COMMAND,
    SCRIPT_COMMAND, CHECK_COMMAND, DIFF_COMMAND, TRY_COMMAND, PACK_COMMAND, EXPORT_COMMAND,
    CONFIG_COMMAND, DOCTOR_COMMAND;

/* Returns the arguments that are not options, or NULL after complaining. With `stop_at_operand`,
 * all that follows the first such argument is left alone. */
GStrv command_parse(const struct command *command, char **arguments, const GOptionEntry *options,
                    bool stop_at_operand);

/* Writes one line to stderr, and returns EXIT_ERROR. */
PRINTF_LIKE(1) int complain(const char *format, ...);

/* Complains of every fault. The request's environment and callback are filled in here. */
bool command_load_settings(struct settings_request request, struct settings *settings,
                           char file_used[PATH_MAX]);

/* The libagent.so that belongs to this linesman, or NULL. */
char *command_find_agent(void);
/* Adds it to LD_PRELOAD, or complains. */
bool command_preload_agent(void);

/* The index of a value among names that end in NULL: 0 if the value is NULL, -1 after complaining.
 */
int command_choose(const char *what, const char *value, const char *const *names);

#define METRICS_ENTRY(path)                                                                        \
    {                                                                                              \
        "metrics", 0, 0, G_OPTION_ARG_FILENAME, &(path), "Add the metrics that this file defines", \
            "FILE"                                                                                 \
    }

/* The built-in metrics, this user's, and those in `extra`, which may be NULL. Returns NULL after
 * complaining of every fault. */
struct metrics *command_load_metrics(const char *extra);
