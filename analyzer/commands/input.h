/* What the commands that read a recording have in common. Those that fail have complained. */
#pragma once

#include "analyzer/commands/command.h"
#include "analyzer/naming/namer.h"

struct input_options {
    char *path, *symfs;
    gboolean debuginfod;
};

void input_options_clear(struct input_options *options);
#define INPUT_OPTIONS __attribute__((cleanup(input_options_clear))) struct input_options

/* clang-format off */
#define BINARY_ENTRIES(options)                                                                    \
    {"symfs", 0, 0, G_OPTION_ARG_FILENAME, &(options).symfs,                                       \
     "Look for the binaries under this directory", "DIR"},                                         \
    {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &(options).debuginfod,                                 \
     "Fetch debug information from $DEBUGINFOD_URLS", NULL}
#define INPUT_ENTRIES(options)                                                                     \
    {"input", 'i', 0, G_OPTION_ARG_FILENAME, &(options).path, "The same as INPUT", "INPUT"},       \
    BINARY_ENTRIES(options)
/* clang-format on */

#define INPUT_HELP                                                                                 \
    "INPUT is a recording, a directory of them, which stands for its latest, a perf.data, or - "   \
    "for\n"                                                                                        \
    "one on standard input. The default is this user's latest recording.\n"

/* Takes the one input that the options or the operands name. Nothing is read yet. */
struct profile *command_open_input(const struct input_options *options, char **operands);
bool command_read_input(struct profile *profile, struct sink sink);
/* Keeps the events in the profile. */
bool command_load_input(struct profile *profile);
/* Opens, merges and loads all the inputs that are named. */
struct profile *command_load_inputs(const struct input_options *options, char **operands);

/* Writes to stderr what limits the results. */
void command_warn(const struct profile *profile, const struct namer *namer);

/* Takes a percentage. NULL leaves the share as it is. */
bool command_parse_share(const char *option, const char *text, double *share);
