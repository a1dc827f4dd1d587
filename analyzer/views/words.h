/* Terms that all views of a report use alike. */
#pragma once

#include "analyzer/findings/report.h"
#include "common/settings/settings.h"

static inline const char *operation_word(uint16_t flags) {
    static const char *const words[] = {"unknown", "read", "write", "read-write"};
    return words[flags & (ACCESS_READ | ACCESS_WRITE)];
}

static inline const char *sharing_word(enum sharing kind) {
    return kind == SHARING_FALSE ? "false-sharing" : "true-sharing";
}

static inline const char *evidence_word(const struct finding *finding) {
    static const char *const words[] = {[SHOWN_BY_WATCHPOINTS] = "watchpoints",
                                        [SHOWN_BY_SAMPLES] = "samples",
                                        [SHOWN_BY_OWNERSHIP] = "ownership"};
    return words[finding->cost.shown_by];
}

static inline const char *source_word(const struct profile *profile) {
    return profile->from_perf ? "perf.data" : source_name(profile->source);
}

static inline const char *path_evidence_word(enum path_evidence evidence) {
    static const char *const words[] = {[EVIDENCE_INFERRED] = "inferred",
                                        [EVIDENCE_OBSERVED] = "observed",
                                        [EVIDENCE_RECORDED] = "recorded"};
    return words[evidence];
}
