#include "analyzer/compare/digest.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "common/system/files.h"

#include <float.h>
#include <json.h>

#define NAMES_IN_TITLE 3
#define DECIDING_NAMES 2

struct weighted_name {
    const char *name;
    double weight;
};

static void brief_clear(gpointer brief) {
    g_ptr_array_unref(((struct brief *)brief)->names);
}

static struct digest *digest_new(const char *path, const char *measure, const char *doubt,
                                 double cpu_seconds) {
    struct digest *digest = g_new(struct digest, 1);
    *digest = (struct digest){g_strdup(path), g_strdup(measure), g_strdup(doubt), cpu_seconds,
                              .briefs = NEW_ARRAY(struct brief)};
    g_array_set_clear_func(digest->briefs, brief_clear);
    return digest;
}

void digest_free(struct digest *digest) {
    g_free(digest->path);
    g_free(digest->measure);
    g_free(digest->doubt);
    g_array_unref(digest->briefs);
    g_free(digest);
}

static gint heaviest_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct weighted_name *)b)->weight,
                   ((const struct weighted_name *)a)->weight);
}

static void add_brief(struct digest *digest, struct brief brief, GArray *names) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    brief.names = g_ptr_array_new_with_free_func(g_free);
    g_array_sort(names, heaviest_first);
    EACH_ELEMENT (struct weighted_name, named, names) {
        if (g_hash_table_add(seen, (gpointer)named->name))
            g_ptr_array_add(brief.names, g_strdup(named->name));
    }
    g_array_append_val(digest->briefs, brief);
}

struct digest *digest_of_report(const struct report *report) {
    double unit = report->profile->measure == MEASURE_TIME ? (double)SECOND : -1;
    struct digest *digest = digest_new(report->profile->path, measure_words(report->profile),
                                       report->doubt, report->totals.cpu_time / unit);
    digest->listed_share = report->options.least_share;
    digest->visible_share = report->totals.least_visible_share;
    digest->unnamed = report->unnamed;
    EACH_POINTER (struct finding, finding, report->findings) {
        g_autoptr(GArray) names = NEW_ARRAY(struct weighted_name);
        EACH_POINTER (struct reported_line, line, finding->lines) {
            EACH_POINTER (struct reported_access, access, line->accesses)
                g_array_append_vals(names,
                                    &(struct weighted_name){access->identity, access->weight}, 1);
        }
        const struct cost *cost = &finding->cost;
        add_brief(digest,
                  (struct brief){
                      .kind = finding->kind,
                      .share = cost->share,
                      .seconds = cost->time / unit,
                      .range = {cost->range.low, MAX(cost->range.high, cost->expected_range.high)},
                      .expected = cost->expected_range.low,
                      .thread_share = MAX(cost->thread_share, cost->expected_thread_share),
                      .finding = finding},
                  names);
    }
    return digest;
}

/* A file may have passed through an editor that added a byte-order mark. */
static const char *past_mark(const char *text) {
    return text + (g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0);
}

bool is_saved_report(const char *path) {
    char start[64] = "";
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file_read(path, start, sizeof start);
    return past_mark(start)[strspn(past_mark(start), " \t\r\n")] == '{';
}

static const char *text_at(json_object *object, const char *key) {
    return json_object_get_string(json_object_object_get(object, key));
}

static double number_at(json_object *object, const char *key) {
    json_object *value = json_object_object_get(object, key);
    return value ? json_object_get_double(value) : -1;
}

static json_object *list_at(json_object *object, const char *key) {
    json_object *list = json_object_object_get(object, key);
    return json_object_is_type(list, json_type_array) ? list : NULL;
}

static bool add_saved(struct digest *digest, json_object *finding) {
    json_object *accesses = list_at(finding, "accesses");
    g_autoptr(GArray) names = NEW_ARRAY(struct weighted_name);
    for (size_t i = 0; accesses && i < json_object_array_length(accesses); i++) {
        json_object *access = json_object_array_get_idx(accesses, i);
        /* Where nothing was lost on that run, the samples give the order. */
        if (text_at(access, "identity"))
            g_array_append_vals(
                names,
                &(struct weighted_name){text_at(access, "identity"),
                                        number_at(access, "cpu_share") +
                                            number_at(access, "samples") * DBL_EPSILON},
                1);
    }
    enum sharing kind =
        g_strcmp0(text_at(finding, "kind"), "true-sharing") == 0 ? SHARING_TRUE : SHARING_FALSE;
    json_object *range = json_object_object_get(finding, "cpu_share_range"),
                *expected = json_object_object_get(finding, "expected_share");
    double share = number_at(finding, "cpu_share");
    add_brief(digest,
              (struct brief){
                  .kind = kind,
                  .share = share,
                  .seconds = number_at(finding, "cpu_seconds"),
                  .range = {range ? number_at(range, "low") : share,
                            MAX(share, MAX(number_at(range, "high"), number_at(expected, "high")))},
                  .expected = MAX(number_at(expected, "low"), 0),
                  .thread_share = MAX(number_at(finding, "thread_share"),
                                      number_at(finding, "expected_thread_share"))},
              names);
    return names->len;
}

struct digest *digest_load(const char *path, GError **error) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    json_object *root = json_tokener_parse(past_mark(text));
    json_object *summary = json_object_object_get(root, "summary"),
                *findings = list_at(root, "findings");
    struct digest *digest =
        findings && text_at(summary, "shares_of")
            ? digest_new(path, text_at(summary, "shares_of"), text_at(summary, "doubt"),
                         number_at(summary, "cpu_seconds"))
            : NULL;
    if (digest) {
        digest->listed_share = MAX(number_at(summary, "min_share"), 0);
        digest->visible_share = MAX(number_at(summary, "least_visible_share"), 0);
        digest->unnamed = json_object_get_boolean(json_object_object_get(summary, "unnamed"));
    }
    for (size_t i = 0; digest && i < json_object_array_length(findings); i++) {
        if (!add_saved(digest, json_object_array_get_idx(findings, i)))
            g_clear_pointer(&digest, digest_free);
    }
    json_object_put(root);
    if (!digest)
        (void)FAIL(error, "cannot read %s: it is not what 'linesman report --format json' writes",
                   path);
    return digest;
}

const struct brief *digest_match(const struct digest *digest, const struct brief *brief) {
    const struct brief *best = NULL;
    unsigned most = 0;
    EACH_ELEMENT (struct brief, other, digest->briefs) {
        unsigned common = 0, deciding = 0;
        for (guint i = 0; other->kind == brief->kind && i < brief->names->len; i++) {
            bool has = g_ptr_array_find_with_equal_func(other->names, brief->names->pdata[i],
                                                        g_str_equal, NULL);
            common += has;
            deciding += has && i < DECIDING_NAMES;
        }
        if (deciding == MIN(brief->names->len, DECIDING_NAMES) && common > most) {
            most = common;
            best = other;
        }
    }
    return best;
}

bool digest_has_name(const struct digest *digest, enum sharing kind, const char *name) {
    EACH_ELEMENT (struct brief, brief, digest->briefs) {
        if (brief->kind == kind &&
            g_ptr_array_find_with_equal_func(brief->names, name, g_str_equal, NULL))
            return true;
    }
    return false;
}

char *brief_title(const struct brief *brief) {
    GString *title = g_string_new("");
    for (guint i = 0; i < MIN(brief->names->len, NAMES_IN_TITLE); i++)
        g_string_append_printf(title, "%s%s", i ? ", " : "", (const char *)brief->names->pdata[i]);
    if (brief->names->len > NAMES_IN_TITLE)
        g_string_append_printf(title, " and %u more", brief->names->len - NAMES_IN_TITLE);
    return g_string_free(title, FALSE);
}
