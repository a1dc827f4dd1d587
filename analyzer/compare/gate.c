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

struct gate gate_judge(const struct digest *digest, const struct digest *baseline,
                       const char *suppressions, double budget) {
    struct gate gate = {digest,
                        GATE_PASSED,
                        budget,
                        0,
                        baseline,
                        NEW_ARRAY(struct judged),
                        g_strsplit(suppressions, ",", -1)};
    EACH_ELEMENT (struct brief, brief, digest->briefs) {
        if (brief->kind != SHARING_FALSE)
            continue;
        struct judged judged = {
            brief, baseline && digest_match(baseline, brief) ? STANDING_IN_BASELINE : STANDING_NEW,
            NULL};
        for (char **pattern = gate.patterns; *pattern && !judged.pattern; pattern++) {
            if (*g_strstrip(*pattern) && suppresses(*pattern, brief->finding))
                judged = (struct judged){brief, STANDING_SUPPRESSED, *pattern};
        }
        gate.new_share += judged.standing == STANDING_NEW ? brief->share : 0;
        g_array_append_val(gate.findings, judged);
    }
    gate.result = gate.new_share > budget ? GATE_FAILED
                  : digest->doubt         ? GATE_UNDECIDED
                                          : GATE_PASSED;
    return gate;
}

void gate_clear(struct gate *gate) {
    g_array_unref(gate->findings);
    g_strfreev(gate->patterns);
}
