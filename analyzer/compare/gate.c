#include "analyzer/compare/gate.h"

#include "analyzer/model/each.h"

static bool matches(const char *pattern, const char *name) {
    return name && g_pattern_match_simple(pattern, name);
}

static bool frames_match(const char *pattern, const GArray *frames) {
    return frames->len && matches(pattern, user_frame(frames)->function);
}

static bool suppresses(const char *pattern, const struct finding *finding) {
    EACH_POINTER (struct reported_line, line, finding->lines) {
        EACH_POINTER (struct reported_access, access, line->accesses) {
            if (matches(pattern, access->identity) || matches(pattern, access->data.variable) ||
                frames_match(pattern, access->frames) || frames_match(pattern, access->allocation))
                return true;
        }
    }
    return false;
}

/* A C++ name may hold commas, inside its brackets. */
static GStrv split_patterns(const char *list) {
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    int depth = 0;
    for (const char *start = list, *at = list;; at++) {
        depth += *at == '<' || *at == '(';
        depth -= depth && (*at == '>' || *at == ')');
        if (*at && (*at != ',' || depth))
            continue;
        g_autofree char *pattern = g_strndup(start, (size_t)(at - start));
        g_strv_builder_add(patterns, pattern);
        if (!*at)
            return g_strv_builder_end(patterns);
        start = at + 1;
    }
}

/* The part of a finding that a baseline does not account for. */
static double part_beyond(const struct digest *baseline, const struct brief *brief) {
    if (!baseline)
        return 1;
    /* A thin baseline must not let large findings pass. */
    double floor = MIN(baseline->visible_share, MOST_UNJUDGED_SHARE);
    if (!digest_match(baseline, brief))
        return digest_would_show(baseline, brief, floor);
    double all = 0, unknown = 0;
    EACH_POINTER (struct reported_line, line, brief->finding->lines) {
        EACH_POINTER (struct reported_access, access, line->accesses) {
            all += access->weight;
            unknown +=
                digest_has_name(baseline, brief->kind, access->identity) ? 0 : access->weight;
        }
    }
    /* A rarely used neighbour is seen in some runs and not in others. */
    double part = all > 0 ? unknown / all : 0;
    return part * MAX(brief->range.low, brief->expected) >=
                   MAX(MAX(floor, baseline->listed_share), DEFAULT_LEAST_SHARE)
               ? part
               : 0;
}

struct gate gate_judge(const struct digest *digest, const struct digest *baseline,
                       const char *suppressions, double budget) {
    struct gate gate = {.digest = digest,
                        .budget = budget,
                        .has_baseline = baseline,
                        .findings = NEW_ARRAY(struct judged),
                        .patterns = split_patterns(suppressions)};
    EACH_ELEMENT (struct brief, brief, digest->briefs) {
        if (brief->kind != SHARING_FALSE)
            continue;
        double part = part_beyond(baseline, brief);
        struct judged judged = {brief, STANDING_NEW, NULL};
        if (part <= 0)
            judged.standing =
                digest_match(baseline, brief) ? STANDING_IN_BASELINE : STANDING_TOO_SMALL;
        for (char **pattern = gate.patterns; *pattern && !judged.pattern; pattern++) {
            if (*g_strstrip(*pattern) && suppresses(*pattern, brief->finding))
                judged = (struct judged){brief, STANDING_SUPPRESSED, *pattern};
        }
        if (judged.standing == STANDING_NEW) {
            const struct cost *cost = &brief->finding->cost;
            gate.new_share += part * cost->share;
            gate.expected_share = MIN(gate.expected_share + part * cost_weight(cost), 1);
            gate.thread_share = MAX(gate.thread_share, part * cost_thread_weight(cost));
        }
        g_array_append_val(gate.findings, judged);
    }
    gate.result = gate.expected_share > budget || gate.thread_share > THREAD_SHARE_RATIO * budget
                      ? GATE_FAILED
                  : digest->doubt ? GATE_UNDECIDED
                                  : GATE_PASSED;
    return gate;
}

void gate_clear(struct gate *gate) {
    g_array_unref(gate->findings);
    g_strfreev(gate->patterns);
}
