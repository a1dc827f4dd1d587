#include "analyzer/views/coverage_json.h"

#include "analyzer/model/each.h"
#include "analyzer/views/json_values.h"

#define LINES_LISTED 20

static const char *const VERDICTS[VERDICT_KINDS] = {[VERDICT_UNJUDGED] = "unjudged",
                                                    [VERDICT_CLEAN] = "clean",
                                                    [VERDICT_TRUE] = "true-sharing",
                                                    [VERDICT_FALSE] = "false-sharing"};

static const char *const REASONS[REASON_COUNT] = {[REASON_NOT_WATCHED] = "not-watched",
                                                  [REASON_PARTLY_WATCHED] = "partly-watched",
                                                  [REASON_OVERLAP_UNKNOWN] = "overlap-unknown",
                                                  [REASON_LEFT_TOO_SOON] = "left-too-soon",
                                                  [REASON_FEW_SAMPLES] = "few-samples",
                                                  [REASON_NO_ADDRESS] = "no-address",
                                                  [REASON_ALONE] = "alone",
                                                  [REASON_NO_RIVAL] = "no-rival",
                                                  [REASON_TAKES_TURNS] = "takes-turns",
                                                  [REASON_SHORT_LIVED] = "short-lived",
                                                  [REASON_ALL_STORES_SAMPLED] =
                                                      "all-stores-sampled",
                                                  [REASON_LIKE_OTHER_LINES] = "like-other-lines",
                                                  [REASON_OVERLAP] = "overlap"};

static double share_of(const struct report *report, double time) {
    return time > 0 ? MIN(time / report->totals.cpu_time, 1) : 0;
}

static gint costliest_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct judgement *const *)b)->line->time,
                   (*(struct judgement *const *)a)->line->time);
}

static void describe_line(json_object *object, const struct report *report,
                          const struct judgement *judgement) {
    const struct touch *touch = &g_array_index(judgement->line->touches, struct touch, 0);
    set_address(object, "cache_line", touch->address - first_byte(touch->bytes));
    set_count(object, "pid", touch->event->thread->process->pid);
    set_text(object, "verdict", VERDICTS[judgement->verdict]);
    set_text(object, "reason", REASONS[judgement->reason]);
    set_real(object, "coverage", judgement->coverage.share);
    set_real(object, "cpu_share", share_of(report, judgement->line->time));
    set_real(object, "unjudged_share", share_of(report, judgement->unjudged_time));
}

json_object *coverage_json(const struct report *report) {
    const struct verdicts *verdicts = report->verdicts;
    json_object *root = json_object_new_object();
    json_object *totals = set_child(root, "verdicts", json_object_new_object());
    for (int verdict = 0; verdict < VERDICT_KINDS; verdict++) {
        json_object *total = set_child(totals, VERDICTS[verdict], json_object_new_object());
        set_count(total, "lines", verdicts->lines[verdict]);
        set_real(total, "cpu_share", share_of(report, verdicts->times[verdict]));
    }
    json_object *reasons = set_child(root, "unjudged", json_object_new_object());
    for (int reason = 0; reason < REASON_COUNT; reason++) {
        if (verdicts->unjudged_by_reason[reason] > 0)
            set_real(reasons, REASONS[reason],
                     share_of(report, verdicts->unjudged_by_reason[reason]));
    }
    g_autoptr(GPtrArray) judgements = g_ptr_array_new();
    EACH_ELEMENT (struct judgement, judgement, verdicts->judgements)
        g_ptr_array_add(judgements, judgement);
    g_ptr_array_sort(judgements, costliest_first);
    json_object *lines = set_child(root, "lines", json_object_new_array());
    for (guint i = 0; i < MIN(judgements->len, LINES_LISTED); i++)
        describe_line(append_object(lines), report, judgements->pdata[i]);
    return root;
}
