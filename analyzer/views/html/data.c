#include "analyzer/views/html/data.h"

#include "analyzer/findings/matrix.h"
#include "analyzer/findings/timeline.h"
#include "analyzer/model/each.h"
#include "analyzer/naming/excerpt.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/json.h"
#include "analyzer/views/json_values.h"
#include "analyzer/views/paths_text.h"
#include "analyzer/views/picture.h"
#include "analyzer/views/struct_text.h"

#include <json_visit.h>

#define LONGEST_SOURCE_LINE 200

static json_object *append(json_object *array, json_object *value) {
    json_object_array_add(array, value);
    return value;
}

static json_object *item(json_object *object, const char *key, size_t index) {
    return json_object_array_get_idx(json_object_object_get(object, key), index);
}

static json_object *take_text(char *text) {
    json_object *string = json_object_new_string(text);
    g_free(text);
    return string;
}

/* In few digits, since a matrix holds many. */
static json_object *new_share(const struct report *report, double time) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double share = time / report->totals.cpu_time;
    return json_object_new_double_s(share, g_ascii_formatd(text, sizeof text, "%.4g", share));
}

static json_object *new_shares(const struct report *report, const double *times, unsigned count) {
    json_object *array = json_object_new_array();
    for (unsigned i = 0; i < count; i++)
        append(array, new_share(report, times[i]));
    return array;
}

static json_object *new_timeline(const struct report *report, const GArray *slices) {
    return new_shares(report, (const double *)(void *)slices->data, slices->len);
}

static json_object *new_matrix(const struct report *report, const struct matrix *matrix) {
    json_object *object = json_object_new_object();
    json_object *threads = set_child(object, "threads", json_object_new_array());
    EACH_ELEMENT (struct named_thread, named, matrix->threads)
        append(threads, thread_json(named));
    set_child(object, "others", json_object_new_uint64(matrix->others));
    json_object *rows = set_child(object, "rows", json_object_new_array());
    for (size_t row = 0; row < matrix->size; row++)
        append(rows, new_shares(report, &matrix->times[row * matrix->size], matrix->size));
    return object;
}

static json_object *new_line(const struct report *report, const struct reported_line *line) {
    json_object *object = json_object_new_object();
    set_child(object, "address", take_text(g_strdup_printf("0x%lx", line->address)));
    set_child(object, "cpu_share", new_share(report, line->time));
    set_child(object, "access_count", json_object_new_uint64(line->accesses->len));
    json_object *array = set_child(object, "rows", json_object_new_array());
    g_autoptr(GArray) rows = picture_rows(line);
    EACH_ELEMENT (struct picture_row, row, rows) {
        char marks[LONGEST_LINE + 1] = "";
        for (unsigned byte = 0; byte < line->size; byte++)
            marks[byte] = picture_mark(row->flags[byte]);
        json_object *entry = append(array, json_object_new_object());
        set_child(entry, "thread", thread_json(&row->thread));
        set_child(entry, "marks", json_object_new_string(marks));
    }
    return object;
}

static json_object *new_excerpt(struct namer *namer, const struct source_frame *frame) {
    struct excerpt excerpt = excerpt_around(namer, frame);
    if (!excerpt.lines)
        return NULL;
    json_object *object = json_object_new_object();
    set_child(object, "first_line", json_object_new_uint64(excerpt.first_line));
    json_object *lines = set_child(object, "lines", json_object_new_array());
    for (char **line = excerpt.lines; *line; line++) {
        g_autoptr(GString) text = g_string_new_len(*line, (gssize)strnlen(*line, 4 * KIB));
        g_string_replace(text, "\t", "    ", 0);
        append(lines, take_text(printable_within(text->str, LONGEST_SOURCE_LINE)));
    }
    g_strfreev(excerpt.lines);
    return object;
}

static void label_frames(json_object *object, const char *key, const GArray *frames) {
    for (guint i = 0; i < frames->len; i++)
        set_child(item(object, key, i), "text",
                  take_text(frame_text(&g_array_index(frames, struct source_frame, i))));
}

/* `excerpts` has those of the finding so far, by place. It is NULL if none are wanted. */
static void extend_access(json_object *object, struct namer *namer,
                          const struct reported_access *access, json_object *excerpts) {
    label_frames(object, "frames", access->frames);
    label_frames(object, "allocation", access->allocation);
    for (guint i = 0; i < access->paths->len; i++) {
        const GArray *steps = g_array_index(access->paths, struct code_path, i).steps;
        for (guint k = 0; k < steps->len; k++)
            set_child(item(item(object, "paths", i), "steps", k), "text",
                      take_text(step_text(&g_array_index(steps, struct path_step, k))));
    }
    const struct source_frame *frame = user_frame(access->frames);
    if (!frame)
        return;
    set_child(object, "user_frame",
              json_object_new_int64(frame - (struct source_frame *)(void *)access->frames->data));
    if (!excerpts || !frame->file)
        return;
    g_autofree char *place =
        g_strdup_printf("%p %p %u", (void *)frame->module, (void *)frame->file, frame->line);
    json_object *excerpt;
    if (!json_object_object_get_ex(excerpts, place, &excerpt))
        excerpt = set_child(excerpts, place, new_excerpt(namer, frame));
    set_child(object, "excerpt", json_object_get(excerpt));
}

static void extend_finding(json_object *object, const struct report *report,
                           const struct finding *finding, bool with_source) {
    set_child(object, "timeline", new_timeline(report, finding->timeline));
    set_child(object, "matrix", new_matrix(report, finding->matrix));
    json_object *metrics = set_child(object, "metric_facts", json_object_new_array());
    EACH_ELEMENT (struct metric_value, value, finding->metrics) {
        const struct metric *metric = value->metric;
        json_object *fact = append(metrics, json_object_new_array());
        append(fact, take_text(g_utf8_make_valid(metric->label, -1)));
        append(fact, take_text(g_strdup_printf("%.*f%s", (int)metric->decimals, value->value,
                                               metric->unit)));
    }
    json_object *lines = set_child(object, "pictures", json_object_new_array());
    json_object *excerpts = with_source ? json_object_new_object() : NULL;
    size_t index = 0;
    EACH_POINTER (struct reported_line, line, finding->lines) {
        append(lines, new_line(report, line));
        EACH_POINTER (struct reported_access, access, line->accesses)
            extend_access(item(object, "accesses", index++), report->namer, access, excerpts);
    }
    json_object_put(excerpts);
    for (guint i = 0; finding->layout && i < finding->layout->fields->len; i++)
        set_child(item(json_object_object_get(object, "layout"), "fields", i), "declarator",
                  take_text(field_declarator(
                      g_array_index(finding->layout->fields, struct field_users, i).field)));
}

/* Markup is the page's concern, but characters that reverse or hide text act even as text. */
static int make_printable(json_object *value, int flags, json_object *parent, const char *key,
                          size_t *index, /* NOLINT(readability-non-const-parameter): json-c's */
                          void *context) {
    (void)flags, (void)parent, (void)key, (void)index, (void)context;
    if (json_object_is_type(value, json_type_string)) {
        g_autofree char *safe = printable(json_object_get_string(value));
        json_object_set_string(value, safe);
    }
    return JSON_C_VISIT_RETURN_CONTINUE;
}

json_object *html_data(const struct report *report, bool with_source) {
    json_object *root = report_json(report);
    g_autoptr(GArray) samples = timeline_of_samples(report);
    set_child(root, "timeline", report->findings->len ? new_timeline(report, samples) : NULL);
    set_child(root, "with_source", json_object_new_boolean(with_source));
    for (guint i = 0; i < report->findings->len; i++)
        extend_finding(item(root, "findings", i), report, report->findings->pdata[i], with_source);
    json_c_visit(root, 0, make_printable, NULL);
    return root;
}
