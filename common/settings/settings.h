/* Settings: built-in defaults, then an INI file, then LINESMAN_<KEY> variables.
 * docs/settings.md describes the keys. */
#pragma once

#include "linesman/format.h"

#include <limits.h>

#define SETTINGS_FILE_MAX_SIZE (256 * KIB)
#define SETTING_TEXT_SIZE 1024
#define SETTINGS_MESSAGE_SIZE 1024
#define ONE_PERCENT 10000

enum choice { CHOICE_NO, CHOICE_YES, CHOICE_AUTO };

struct settings {
    bool enabled, quiet, watchpoints, heap;
    enum source source;
    uint64_t overhead;            /* millionths of the CPU time */
    uint64_t frequency;           /* Hz; 0 lets the agent choose */
    uint64_t branches;            /* enum choice */
    uint64_t ldlat;               /* cycles that a load must take to be sampled */
    uint64_t delay, duration;     /* nanoseconds; a duration of 0 is unlimited */
    uint64_t max_size, line_size; /* bytes */
    char output[SETTING_TEXT_SIZE];
    char events[SETTING_TEXT_SIZE];
    char isolate[SETTING_TEXT_SIZE]; /* see sites.h */
    char suppress[SETTING_TEXT_SIZE];
};

/* Receives each fault as "FILE:LINE: what is wrong". The faulty line is then skipped. */
typedef void settings_complaint(void *context, const char *message);

struct settings_request {
    const char *app;   /* the executable's name, or NULL for [default] alone */
    const char *alias; /* the link or script that it was started through, or NULL */
    const char *file;  /* NULL searches the usual places */
    char *const *environment;
    settings_complaint *complain;
    void *context;
};

/* Returns the number of faults. `file_used` receives the file's path, or "" if there was none. */
unsigned settings_load(const struct settings_request *request, struct settings *settings,
                       char file_used[PATH_MAX]);

/* Not getenv(): the agent starts before libc has its environment. Empty counts as unset. */
const char *environment_value(char *const *environment, const char *name);

/* As the setting spells it, and as a sentence does. */
const char *source_name(enum source source);
const char *source_title(enum source source);

/* Settings that choose what, when or how often to sample apply even to a single thread. */
static inline bool settings_sample_one_thread(const struct settings *settings) {
    return settings->frequency || settings->delay || settings->duration ||
           settings->source > SOURCE_CLOCK || *settings->events || settings->branches == CHOICE_YES;
}
