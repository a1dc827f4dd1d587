#include "analyzer/views/sarif.h"

#include "analyzer/model/each.h"
#include "analyzer/views/json_values.h"
#include "linesman/version.h"

#define RULE "false-sharing"
#define MOST_RELATED 16

static json_object *set_object(json_object *object, const char *key) {
    return set_child(object, key, json_object_new_object());
}

/* In a result's message, brackets make links and braces placeholders. */
static void set_message(json_object *object, const char *key, const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    const char *const replacements[][2] = {
        {"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}};
    for (size_t i = 0; i < COUNT_OF(replacements); i++)
        g_string_replace(escaped, replacements[i][0], replacements[i][1], 0);
    set_text(set_object(object, key), "text", escaped->str);
}

/* A file below the working directory is given from there, which is how services find it in a
 * checkout. */
static void describe_file(json_object *object, const char *file) {
    g_autofree char *here = g_get_current_dir(), *path = g_canonicalize_filename(file, NULL);
    bool is_below = g_str_has_prefix(path, here) && path[strlen(here)] == '/';
    g_autofree char *uri = is_below ? g_uri_escape_string(path + strlen(here) + 1, "/", FALSE)
                                    : g_filename_to_uri(path, NULL, NULL);
    set_text(object, "uri", uri);
}

static void describe_location(json_object *object, const struct reported_access *access) {
    const struct source_frame *frame = user_frame(access->frames);
    set_message(object, "message", access->identity);
    if (frame && frame->file && frame->line) {
        json_object *physical = set_object(object, "physicalLocation");
        describe_file(set_object(physical, "artifactLocation"), frame->file);
        set_count(set_object(physical, "region"), "startLine", frame->line);
    }
    if (frame && frame->function)
        set_text(append_object(set_child(object, "logicalLocations", json_object_new_array())),
                 "fullyQualifiedName", frame->function);
}

static void set_locations(json_object *object, const struct reported_line *line) {
    const struct reported_access *costliest = line->accesses->pdata[0];
    EACH_POINTER (struct reported_access, access, line->accesses)
        costliest = access->weight > costliest->weight ? access : costliest;
    describe_location(append_object(set_child(object, "locations", json_object_new_array())),
                      costliest);
    json_object *related = set_child(object, "relatedLocations", json_object_new_array());
    for (guint i = 0; i < MIN(line->accesses->len, MOST_RELATED); i++) {
        if (line->accesses->pdata[i] == costliest)
            continue;
        json_object *location = append_object(related);
        set_count(location, "id", i);
        describe_location(location, line->accesses->pdata[i]);
    }
}

static gint compare_names(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Of the two costliest names, in an order that their costs do not change. */
static char *fingerprint_of(const struct brief *brief) {
    const char *names[] = {brief->names->pdata[0], brief->names->pdata[brief->names->len > 1]};
    qsort(names, COUNT_OF(names), sizeof *names, compare_names);
    g_autofree char *both = g_strconcat(names[0], "\n", names[1], NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, both, -1);
}

static void describe_result(json_object *object, const struct gate *gate,
                            const struct judged *judged) {
    const struct finding *finding = judged->brief->finding;
    g_autofree char *title = brief_title(judged->brief),
                    *fingerprint = fingerprint_of(judged->brief);
    g_autofree char *text =
        g_strdup_printf("False sharing of %s %s %.1f%% of the %s%s. %s", title,
                        finding->cost.expected > 0 ? "is expected to take at least" : "takes",
                        100 * cost_weight(&finding->cost), gate->digest->measure,
                        finding->cost.expected > 0 ? " on more CPUs" : "", finding->advice);
    set_text(object, "ruleId", RULE);
    set_text(object, "level",
             judged->standing == STANDING_NEW && gate->result == GATE_FAILED ? "error" : "note");
    set_message(object, "message", text);
    set_locations(object, finding->lines->pdata[0]);
    set_text(set_object(object, "partialFingerprints"), "names/v1", fingerprint);
    if (gate->has_baseline)
        set_text(object, "baselineState", judged->standing == STANDING_NEW ? "new" : "unchanged");
    json_object *suppressions = set_child(object, "suppressions", json_object_new_array());
    if (judged->pattern)
        set_text(append_object(suppressions), "kind", "external");
}

void gate_write_sarif(const struct gate *gate, FILE *stream) {
    json_object *root = json_object_new_object();
    set_text(root, "version", "2.1.0");
    json_object *run = append_object(set_child(root, "runs", json_object_new_array()));
    json_object *driver = set_object(set_object(run, "tool"), "driver");
    set_text(driver, "name", "linesman");
    set_text(driver, "version", LINESMAN_VERSION);
    json_object *rule = append_object(set_child(driver, "rules", json_object_new_array()));
    set_text(rule, "id", RULE);
    set_message(rule, "shortDescription", "Threads use different bytes of one cache line");

    json_object *invocation = append_object(set_child(run, "invocations", json_object_new_array()));
    set_child(invocation, "executionSuccessful",
              json_object_new_boolean(gate->result != GATE_UNDECIDED));
    set_count(invocation, "exitCode", gate->result);
    if (gate->digest->doubt)
        set_message(append_object(set_child(invocation, "toolExecutionNotifications",
                                            json_object_new_array())),
                    "message", gate->digest->doubt);
    json_object *results = set_child(run, "results", json_object_new_array());
    EACH_ELEMENT (struct judged, judged, gate->findings)
        describe_result(append_object(results), gate, judged);
    json_write(root, stream);
}
