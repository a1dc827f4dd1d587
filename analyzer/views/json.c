#include "analyzer/views/json.h"

#include "analyzer/model/each.h"
#include "analyzer/views/coverage_json.h"
#include "analyzer/views/json_values.h"
#include "analyzer/views/words.h"

#define SCHEMA 1

static void set_seconds(json_object *object, const char *key, const struct report *report,
                        double time) {
    if (report->profile->measure == MEASURE_TIME)
        set_real(object, key, time / SECOND);
    else
        json_object_object_add(object, key, NULL);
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

static void describe_thread(json_object *object, const struct named_thread *named) {
    set_count(object, "pid", named->thread->process->pid);
    set_count(object, "tid", named->thread->tid);
    set_text(object, "name", named->name);
    set_count(object, "creator_tid", named->thread->creator_tid);
}

json_object *thread_json(const struct named_thread *named) {
    json_object *object = json_object_new_object();
    describe_thread(object, named);
    return object;
}

static void set_threads(json_object *object, const char *key, const GArray *threads) {
    json_object *array = set_child(object, key, json_object_new_array());
    EACH_ELEMENT (struct named_thread, named, threads)
        describe_thread(append_object(array), named);
}

static void describe_layout(json_object *object, const struct layout *layout) {
    set_text(object, "type", layout->type->name);
    set_count(object, "size", layout->type->size);
    json_object_object_add(object, "offset", json_object_new_int64(layout->start));
    json_object *fields = set_child(object, "fields", json_object_new_array());
    EACH_ELEMENT (struct field_users, users, layout->fields) {
        json_object *field = append_object(fields);
        set_text(field, "name", users->field->name);
        set_text(field, "type", users->field->type_name);
        set_count(field, "offset", users->field->offset);
        set_count(field, "size", users->field->size);
        set_threads(field, "readers", users->readers);
        set_threads(field, "writers", users->writers);
    }
}

static void describe_latent(json_object *object, const struct latent *latent) {
    set_count(object, "distance", latent->distance);
    set_real(object, "cpu_share", latent->cpu_share);
    json_object *parties = set_child(object, "parties", json_object_new_array());
    for (const struct latent_party *party = latent->parties; party < latent->parties + 2; party++) {
        json_object *entry = append_object(parties);
        set_text(entry, "variable", party->data.variable);
        set_text(entry, "storage", party->data.storage);
        describe_thread(set_child(entry, "thread", json_object_new_object()), &party->thread);
        set_position(set_child(entry, "allocation", json_object_new_object()), &party->allocation);
    }
}

static void describe_types(json_object *object, const struct report *report) {
    set_count(object, "access_samples", report->totals.access_samples);
    set_count(object, "named_samples", report->totals.named_samples);
    set_count(object, "address_samples", report->totals.address_samples);
    set_count(object, "named_address_samples", report->totals.named_address_samples);
    json_object *types = set_child(object, "types", json_object_new_array());
    EACH_POINTER (struct type_total, total, report->types) {
        json_object *type = append_object(types);
        set_text(type, "type", total->name);
        set_count(type, "size", total->size);
        set_real(type, "share", total->share);
        json_object *fields = set_child(type, "fields", json_object_new_array());
        EACH_ELEMENT (struct field_total, field, total->fields) {
            json_object *entry = append_object(fields);
            set_text(entry, "name", field->name);
            set_count(entry, "offset", field->offset);
            set_real(entry, "share", field->share);
            set_count(entry, "samples", field->samples);
            set_text(entry, "op", operation_word(field->flags));
        }
    }
}

static void describe_step(json_object *object, const struct path_step *step) {
    static const char *const manners[] = {
        [TURN_CALL] = "direct",    [TURN_INDIRECT_CALL] = "indirect",
        [TURN_TAIL_CALL] = "tail", [TURN_INLINED_CALL] = "inlined",
        [TURN_TAKEN] = "taken",    [TURN_NOT_TAKEN] = "not-taken",
        [TURN_CASE] = "switch",    [TURN_UNDECIDED] = NULL};
    const struct turn *turn = &step->turn;
    set_text(object, "kind",
             is_call(turn->kind)            ? "call"
             : turn->kind == TURN_UNDECIDED ? "undecided"
                                            : "branch");
    set_text(object, "how", manners[turn->kind]);
    set_position(object, &step->at);
    set_text(object, "module", step->at.module);
    set_address(object, "address", step->at.address);
    if (is_call(turn->kind))
        set_text(object, "callee", step->callee);
    if (step->to_line)
        set_count(object, "to_line", step->to_line);
    if (turn->timed)
        set_real(object, "cycles", turn->cycles / turn->timed);
    if (turn->seen) {
        set_count(object, "hits", turn->seen);
        set_count(object, "of_hits", turn->tried);
    }
}

static void set_paths(json_object *object, const GArray *paths) {
    json_object *array = set_child(object, "paths", json_object_new_array());
    EACH_ELEMENT (struct code_path, path, paths) {
        json_object *entry = append_object(array);
        set_text(entry, "evidence", path_evidence_word(path->evidence));
        set_real(entry, "share", path->share);
        json_object *steps = set_child(entry, "steps", json_object_new_array());
        EACH_ELEMENT (struct path_step, step, path->steps)
            describe_step(append_object(steps), step);
    }
}

static void set_memory(json_object *object, const struct memory_samples *samples) {
    json_object *memory =
        set_child(object, "memory", samples->count ? json_object_new_object() : NULL);
    if (!memory)
        return;
    set_count(memory, "samples", samples->count);
    set_count(memory, "hitm", samples->hitm);
    set_count(memory, "peer", samples->peer);
    set_child(memory, "mean_cycles",
              samples->timed ? json_object_new_uint64(samples->cycles / samples->timed) : NULL);
}

static void describe_access(json_object *object, const struct report *report,
                            const struct reported_line *line,
                            const struct reported_access *access) {
    set_text(object, "variable", access->data.variable);
    set_text(object, "identity", access->identity);
    set_text(object, "storage", access->data.storage);
    set_allocators(object, access->allocation);
    set_address(object, "cache_line", line->address);
    set_count(object, "offset", access->offset);
    set_count(object, "size", access->size);
    json_object_object_add(object, "exact_bytes",
                           json_object_new_boolean(!(access->flags & ACCESS_IMPRECISE)));
    set_text(object, "op", operation_word(access->flags));
    set_threads(object, "threads", access->threads);
    set_position(object, user_frame(access->frames));
    set_real(object, "cpu_share", access->time / report->totals.cpu_time);
    json_object_object_add(object, "cpu_share_estimated",
                           json_object_new_boolean(access->borrowed));
    set_count(object, "samples", access->samples);
    set_count(object, "watchpoint_hits", access->hits);
    set_memory(object, &access->memory);
    set_frames(object, "frames", access->frames);
    set_frames(object, "allocation", access->allocation);
    json_object_object_add(object, "allocation_inferred",
                           json_object_new_boolean(access->object && access->object->inferred));
    set_paths(object, access->paths);
}

static void set_interval(json_object *object, const char *key, bool known, struct interval range) {
    json_object *child = set_child(object, key, known ? json_object_new_object() : NULL);
    if (child) {
        set_real(child, "low", range.low);
        set_real(child, "high", range.high);
    }
}

static void describe_cost(json_object *object, const struct report *report,
                          const struct finding *finding) {
    const struct cost *cost = &finding->cost;
    set_real(object, "cpu_share", cost->share);
    set_interval(object, "cpu_share_range", true, cost->range);
    set_seconds(object, "cpu_seconds", report, cost->time);
    set_seconds(object, "estimated_cpu_seconds", report, cost->estimated_time);
    set_interval(object, "expected_share", cost->expected > 0, cost->expected_range);
    set_child(object, "worst_thread",
              cost->worst_thread ? thread_json(&finding->worst_thread) : NULL);
    set_real(object, "thread_share", cost->thread_share);
    set_real(object, "expected_thread_share", cost->expected_thread_share);
    set_real(object, "true_sharing_share", finding->true_share);
}

static void describe_finding(json_object *object, const struct report *report,
                             const struct finding *finding) {
    set_text(object, "kind", sharing_word(finding->kind));
    describe_cost(object, report, finding);
    set_count(object, "cache_lines", finding->line_count);
    json_object *metrics = set_child(object, "metrics", json_object_new_object());
    double counted = 1;
    EACH_ELEMENT (struct metric_value, value, finding->metrics) {
        set_real(metrics, value->metric->name, value->value);
        counted = MIN(counted, value->counted);
    }
    if (finding->metrics->len)
        set_real(object, "counted_share", counted);
    set_text(object, "shown_by", evidence_word(finding));
    set_interval(object, "gain", finding->gain.high > 0,
                 (struct interval){finding->gain.low, finding->gain.high});
    json_object *layout =
        set_child(object, "layout", finding->layout ? json_object_new_object() : NULL);
    if (layout)
        describe_layout(layout, finding->layout);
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
    set_text(object, "doubt", report->doubt);
    set_child(object, "unnamed", json_object_new_boolean(report->unnamed));
    set_real(object, "min_share", report->options.least_share);
    set_real(object, "least_visible_share", totals->least_visible_share);
    set_text(object, "program", report->program);
    set_text(object, "recording", report->profile->path);
    set_count(object, "inputs", MAX(report->profile->inputs->len, 1));
    set_text(object, "source", source_word(report->profile));
    set_text(object, "source_reason", report->profile->source_reason);
    set_text(object, "shares_of", measure_words(report->profile));
    set_count(object, "line_size", report->options.line_size);
    set_count(object, "samples", totals->samples);
    set_count(object, "concurrent_samples", totals->concurrent_samples);
    set_count(object, "lost_samples", report->profile->lost_samples);
    set_count(object, "memory_samples", totals->memory_samples);
    set_count(object, "watchpoint_hits", totals->hits);
    set_count(object, "processes", totals->processes);
    set_count(object, "threads", totals->threads);
    set_count(object, "unsampled_threads", totals->unsampled_threads);
    set_count(object, "lines", totals->lines);
    set_count(object, "watched_lines", totals->watched_lines);
    set_real(object, "seconds", totals->duration / SECOND);
    set_seconds(object, "cpu_seconds", report, totals->cpu_time);
    set_real(object, "collector_cpu_seconds", totals->collector_time / SECOND);
    if (totals->agent_time > 0)
        set_real(object, "overhead", totals->agent_time / totals->cpu_time);
    else
        set_child(object, "overhead", NULL);
    json_object *warnings = set_child(object, "warnings", json_object_new_array());
    EACH_POINTER (char, warning, report->warnings)
        json_object_array_add(warnings, new_text(warning));
}

json_object *report_json(const struct report *report) {
    json_object *root = json_object_new_object();
    set_count(root, "schema", SCHEMA);
    describe_summary(set_child(root, "summary", json_object_new_object()), report);
    json_object *findings = set_child(root, "findings", json_object_new_array());
    EACH_POINTER (struct finding, finding, report->findings)
        describe_finding(append_object(findings), report, finding);
    set_child(root, "coverage", coverage_json(report));
    json_object *latent =
        report->options.latent ? set_child(root, "latent", json_object_new_array()) : NULL;
    EACH_ELEMENT (struct latent, found, report->latent)
        describe_latent(append_object(latent), found);
    if (report->options.by_type)
        describe_types(set_child(root, "by_type", json_object_new_object()), report);
    return root;
}

void report_write_json(const struct report *report, FILE *stream) {
    json_write(report_json(report), stream);
}
