#include "analyzer/views/json.h"

#include "analyzer/model/each.h"
#include "analyzer/views/words.h"

#include <json.h>

#define SCHEMA 1

static json_object *new_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

static void set_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, new_text(text));
}

static void set_count(json_object *object, const char *key, uint64_t count) {
    json_object_object_add(object, key, json_object_new_uint64(count));
}

static void set_real(json_object *object, const char *key, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    json_object_object_add(
        object, key,
        json_object_new_double_s(value, g_ascii_formatd(text, sizeof text, "%.6f", value)));
}

/* As a string, since JavaScript's numbers are too short. */
static void set_address(json_object *object, const char *key, uint64_t address) {
    g_autofree char *text = g_strdup_printf("0x%lx", address);
    set_text(object, key, text);
}

static json_object *set_child(json_object *object, const char *key, json_object *child) {
    json_object_object_add(object, key, child);
    return child;
}

static json_object *append_object(json_object *array) {
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static void set_position(json_object *object, const struct source_frame *frame) {
    set_text(object, "function", frame ? frame->function : NULL);
    set_text(object, "file", frame ? frame->file : NULL);
    json_object_object_add(object, "line",
                           frame && frame->line ? json_object_new_uint64(frame->line) : NULL);
}

static void set_frames(json_object *object, const char *key, const GArray *frames) {
    json_object *array = set_child(object, key, json_object_new_array());
    EACH_ELEMENT (struct source_frame, frame, frames) {
        json_object *entry = append_object(array);
        set_position(entry, frame);
        set_text(entry, "module", frame->module);
        set_address(entry, "address", frame->address);
        json_object_object_add(entry, "inlined", json_object_new_boolean(frame->inlined));
    }
}

static void set_allocators(json_object *object, const GArray *frames) {
    json_object *array = set_child(object, "allocated_by", json_object_new_array());
    EACH_ELEMENT (struct source_frame, frame, frames) {
        g_autofree char *place =
            g_strdup_printf("%s+0x%lx", frame->module ? frame->module : "", frame->address);
        json_object_array_add(array, new_text(frame->function ? frame->function : place));
    }
}

static void describe_access(json_object *object, const struct report *report,
                            const struct reported_line *line,
                            const struct reported_access *access) {
    set_text(object, "variable", access->data.variable);
    set_text(object, "storage", access->data.storage);
    set_allocators(object, access->allocation);
    set_address(object, "cache_line", line->address);
    set_count(object, "offset", access->offset);
    set_count(object, "size", access->size);
    json_object_object_add(object, "exact_bytes",
                           json_object_new_boolean(!(access->flags & ACCESS_IMPRECISE)));
    set_text(object, "op", operation_word(access->flags));
    json_object *threads = set_child(object, "threads", json_object_new_array());
    EACH_ELEMENT (struct named_thread, named, access->threads) {
        json_object *thread = append_object(threads);
        set_count(thread, "pid", named->thread->process->pid);
        set_count(thread, "tid", named->thread->tid);
        set_text(thread, "name", named->name);
        set_count(thread, "creator_tid", named->thread->creator_tid);
    }
    set_position(object, user_frame(access->frames));
    set_real(object, "cpu_share", access->time / report->totals.cpu_time);
    json_object_object_add(object, "cpu_share_estimated",
                           json_object_new_boolean(access->borrowed));
    set_count(object, "samples", access->samples);
    set_count(object, "watchpoint_hits", access->hits);
    set_frames(object, "frames", access->frames);
    set_frames(object, "allocation", access->allocation);
    set_child(object, "paths", json_object_new_array());
}

static void describe_finding(json_object *object, const struct report *report,
                             const struct finding *finding) {
    set_text(object, "kind", finding->kind == SHARING_FALSE ? "false-sharing" : "true-sharing");
    set_real(object, "cpu_share", finding->cpu_share);
    set_real(object, "cpu_seconds", finding->time / SECOND);
    set_real(object, "estimated_cpu_seconds", finding->estimated_time / SECOND);
    set_count(object, "cache_lines", finding->line_count);
    set_text(object, "shown_by", evidence_word(finding));
    set_child(object, "gain", NULL);
    set_text(object, "advice", finding->advice);
    json_object *accesses = set_child(object, "accesses", json_object_new_array());
    EACH_POINTER (struct reported_line, line, finding->lines) {
        EACH_POINTER (struct reported_access, access, line->accesses)
            describe_access(append_object(accesses), report, line, access);
    }
}

static void describe_summary(json_object *object, const struct report *report) {
    static const char *const verdicts[] = {[CONCLUSION_FALSE_SHARING] = "false-sharing",
                                           [CONCLUSION_CLEAN] = "no-false-sharing",
                                           [CONCLUSION_UNKNOWN] = "cannot-tell"};
    const struct totals *totals = &report->totals;
    set_text(object, "verdict", verdicts[report->conclusion]);
    set_text(object, "reason", report->reason);
    set_text(object, "headline", report->headline);
    set_text(object, "explanation", report->explanation);
    set_text(object, "program", report->program);
    set_text(object, "recording", report->profile->path);
    set_text(object, "source", "clock");
    set_count(object, "samples", totals->samples);
    set_count(object, "concurrent_samples", totals->accompanied_samples);
    set_count(object, "lost_samples", totals->lost_samples);
    set_count(object, "watchpoint_hits", totals->hits);
    set_count(object, "processes", totals->processes);
    set_count(object, "threads", totals->threads);
    set_count(object, "unsampled_threads", totals->unsampled_threads);
    set_count(object, "lines", totals->lines);
    set_count(object, "watched_lines", totals->watched_lines);
    set_real(object, "seconds", totals->duration / SECOND);
    set_real(object, "cpu_seconds", totals->cpu_time / SECOND);
    set_real(object, "collector_cpu_seconds", totals->collector_time / SECOND);
    json_object *warnings = set_child(object, "warnings", json_object_new_array());
    EACH_POINTER (char, warning, report->warnings)
        json_object_array_add(warnings, new_text(warning));
}

void report_write_json(const struct report *report, FILE *stream) {
    json_object *root = json_object_new_object();
    set_count(root, "schema", SCHEMA);
    describe_summary(set_child(root, "summary", json_object_new_object()), report);
    json_object *findings = set_child(root, "findings", json_object_new_array());
    EACH_POINTER (struct finding, finding, report->findings)
        describe_finding(append_object(findings), report, finding);
    int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    fprintf(stream, "%s\n", json_object_to_json_string_ext(root, flags));
    json_object_put(root);
}
