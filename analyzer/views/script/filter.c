#include "analyzer/views/script/filter.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"

struct span {
    uint64_t start, end; /* both inclusive */
};

void filter_clear(struct filter *filter) {
    g_clear_pointer(&filter->pids, g_hash_table_unref);
    g_clear_pointer(&filter->tids, g_hash_table_unref);
    g_clear_pointer(&filter->commands, g_hash_table_unref);
    g_clear_pointer(&filter->symbols, g_hash_table_unref);
    g_clear_pointer(&filter->spans, g_array_unref);
}

static GStrv split_all(char **values, const char *separator) {
    g_autofree char *joined = g_strjoinv(separator, values);
    return g_strsplit(joined, separator, -1);
}

bool filter_set_ids(GHashTable **ids, char **values, const char *option, GError **error) {
    if (!values)
        return true;
    *ids = g_hash_table_new(NULL, NULL);
    g_auto(GStrv) words = split_all(values, ",");
    for (char **word = words; *word; word++) {
        guint64 id;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, UINT32_MAX, &id, NULL))
            return FAIL(error, "bad value '%s' for %s; expected numbers such as 12,13", *word,
                        option);
        g_hash_table_add(*ids, GSIZE_TO_POINTER(id));
    }
    return *words || FAIL(error, "%s needs a number", option);
}

void filter_set_names(GHashTable **names, char **values) {
    if (!values)
        return;
    *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(GStrv) words = split_all(values, ",");
    for (char **word = words; *word; word++)
        g_hash_table_add(*names, g_strdup(g_strstrip(*word)));
    for (char **value = values; *value; value++) /* the name of a template has commas of its own */
        g_hash_table_add(*names, g_strdup(*value));
}

/* Exactly, which a double is not after some months of uptime. An end stands for all of its last
 * microsecond, so that a time which was printed selects its own sample. */
static bool parse_time(const char *text, bool is_end, uint64_t *time) {
    if (!*text)
        return true;
    if (!g_regex_match_simple("^[0-9]{1,10}(\\.[0-9]{0,9})?$", text, 0, 0))
        return false;
    char *at;
    uint64_t unit = SECOND;
    *time = g_ascii_strtoull(text, &at, 10) * SECOND;
    for (at += *at == '.'; g_ascii_isdigit(*at); at++)
        *time += (uint64_t)(*at - '0') * (unit /= 10);
    *time += is_end && unit >= MICROSECOND ? MICROSECOND - 1 : 0;
    return true;
}

bool filter_set_times(struct filter *filter, char **values, GError **error) {
    if (!values)
        return true;
    filter->spans = NEW_ARRAY(struct span);
    g_auto(GStrv) words = split_all(values, " ");
    for (char **word = words; *word; word++) {
        struct span span = {0, UINT64_MAX};
        g_auto(GStrv) ends = g_strsplit(*word, ",", 2);
        if (!ends[0])
            continue;
        if (!ends[1] || !parse_time(ends[0], false, &span.start) ||
            !parse_time(ends[1], true, &span.end) || span.start > span.end)
            return FAIL(error,
                        "bad value '%s' for --time; expected START,END in seconds, such as "
                        "12.5,13 or 12.5,",
                        *word);
        g_array_append_val(filter->spans, span);
    }
    return filter->spans->len || FAIL(error, "--time needs START,END");
}

static bool has(GHashTable *list, gconstpointer key) {
    return !list || g_hash_table_contains(list, key);
}

bool filter_passes(const struct filter *filter, const struct event *event) {
    if ((is_hit(event) && !filter->hits) ||
        !has(filter->tids, GSIZE_TO_POINTER(event->thread->tid)) ||
        !has(filter->pids, GSIZE_TO_POINTER(event->thread->process->pid)) ||
        !has(filter->commands, command_of(event)))
        return false;
    if (!filter->spans)
        return true;
    EACH_ELEMENT (struct span, span, filter->spans) {
        if (event->time >= span->start && event->time <= span->end)
            return true;
    }
    return false;
}

bool filter_passes_symbol(const struct filter *filter, const char *symbol) {
    return !filter->symbols || (symbol && has(filter->symbols, symbol));
}
