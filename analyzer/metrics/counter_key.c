#include "analyzer/metrics/counter_key.h"

#include "common/perf/event_names.h"

const char *counter_key(const char *name) {
    const char *slash = strchr(name, '/');
    g_autofree char *bare = slash ? g_strndup(slash + 1, strcspn(slash + 1, ",/")) : g_strdup(name);
    char *colon = strrchr(bare, ':');
    if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")]) /* and not a tracepoint */
        *colon = '\0';
    struct perf_event_attr event = {0};
    char usual[EVENT_NAME_SIZE];
    bool is_generic = generic_event_find(bare, &event);
    if (is_generic)
        generic_event_name(&event, usual);
    g_autofree char *lower = g_ascii_strdown(is_generic ? usual : bare, -1);
    return g_intern_string(lower);
}
