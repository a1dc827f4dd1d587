/* Writes a sample as the lines of `perf script`, or as one line of JSON. */
#pragma once

#include "analyzer/metrics/metrics.h"
#include "analyzer/views/script/fields.h"
#include "analyzer/views/script/labels.h"
#include "analyzer/views/script/phrases.h"

struct script_view {
    GString *out;
    unsigned fields;
    struct labels *labels;
    const struct profile *profile;
    struct phrases *tasks, *events, *code;
    size_t event_width; /* of the longest name so far */
};

struct script_sample {
    const struct event *event;
    const char *command;
    const char *symbol; /* may be NULL */
    uint64_t offset;
    const GArray *metrics; /* struct metric_value */
};

void script_write_text(struct script_view *view, const struct script_sample *sample);
void script_write_json(struct script_view *view, const struct script_sample *sample);

/* As perf spells it; empty if the hardware did not say. */
static inline const char *branch_type_name(struct branch_flags flags) {
    static const char *const names[16] = {
        "",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",   "SYSCALL",
        "SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX", ""};
    return names[flags.type];
}
