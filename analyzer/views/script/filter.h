/* Which samples `linesman script` prints. */
#pragma once

#include "analyzer/model/profile.h"

/* A list that is NULL lets everything pass. */
struct filter {
    GHashTable *pids, *tids, *commands, *symbols;
    GArray *spans;
    bool hits; /* of watchpoints and breakpoints */
};

void filter_clear(struct filter *filter);

/* Each takes the values of a repeated option, or NULL. A value is a list with commas. */
bool filter_set_ids(GHashTable **ids, char **values, const char *option, GError **error);
void filter_set_names(GHashTable **names, char **values);
/* START,END in seconds, of which either may be missing. Spaces separate several. */
bool filter_set_times(struct filter *filter, char **values, GError **error);

/* Everything but the symbol, which costs more to find. */
bool filter_passes(const struct filter *filter, const struct event *event);
bool filter_passes_symbol(const struct filter *filter, const char *symbol);

static inline const char *command_of(const struct event *event) {
    const char *own = event->details->command, *first = event->thread->process->first_name;
    return own && *own ? own : first && *first ? first : "[unknown]";
}
