/* json-c only quotes the strings here. Building its objects for each sample is four times slower.
 */
#include "analyzer/metrics/meter.h"
#include "analyzer/model/each.h"
#include "analyzer/views/script/columns.h"
#include "analyzer/views/script/sample.h"

#include <math.h>

static inline void put_comma(GString *out) {
    char last = out->str[out->len - 1];
    if (last != '{' && last != '[')
        put_text(out, ",");
}

/* The key must need no escapes. Returns `out`, for the value. */
static inline GString *key(GString *out, const char *name) {
    put_comma(out);
    put_text(out, "\"");
    put_text(out, name);
    put_text(out, "\":");
    return out;
}

static void set_label(const struct script_view *view, const char *name, const char *label) {
    put_text(key(view->out, name), label ? label_quoted(view->labels, label) : "null");
}

static void put_count(GString *out, uint64_t count, bool known) {
    if (known)
        put_decimal(out, count, 0);
    else
        put_text(out, "null");
}

static void put_task(GString *out, int32_t id) {
    put_text(out, id < 0 ? "-" : "");
    put_decimal(out, (uint64_t)labs(id), 0);
}

/* As a string, since JavaScript's numbers are too short. */
static void put_address(GString *out, uint64_t address, bool known) {
    put_text(out, known ? "\"0x" : "null");
    if (known) {
        put_hexadecimal(out, address, 0);
        put_text(out, "\"");
    }
}

static void put_double(GString *out, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    put_text(out, isfinite(value) ? g_ascii_formatd(text, sizeof text, "%.15g", value) : "null");
}

static void set_counters(const struct script_view *view, const struct event_details *details) {
    GString *out = view->out;
    put_text(key(out, "counters"), "[");
    for (unsigned i = 0; i < details->reading_count; i++) {
        const struct reading *reading = &details->readings[i];
        put_text(out, i ? ",{" : "{");
        set_label(view, "event", label_text(view->labels, reading->counter->name));
        put_decimal(key(out, "count"), reading->change, 0);
        put_double(key(out, "value"), reading_value(details, reading));
        set_label(view, "unit", label_text(view->labels, reading->counter->unit));
        put_text(out, "}");
    }
    put_text(out, "]");
}

static void set_branches(const struct script_view *view, const struct event_details *details) {
    GString *out = view->out;
    put_text(key(out, "brstack"), "[");
    for (unsigned i = 0; i < details->branch_count; i++) {
        struct branch_flags flags = details->branches[i].flags;
        put_text(out, i ? ",{" : "{");
        put_address(key(out, "from"), details->branches[i].from_ip, true);
        put_address(key(out, "to"), details->branches[i].to_ip, true);
        put_text(key(out, "mispredicted"), flags.mispredicted ? "true"
                                           : flags.predicted  ? "false"
                                                              : "null");
        put_count(key(out, "cycles"), flags.cycles, flags.cycles);
        set_label(view, "type", *branch_type_name(flags) ? branch_type_name(flags) : NULL);
        put_text(out, "}");
    }
    put_text(out, "]");
}

static void set_metrics(const struct script_view *view, const GArray *metrics) {
    GString *out = view->out;
    put_text(key(out, "metrics"), "{");
    EACH_ELEMENT (struct metric_value, value, metrics) {
        put_comma(out);
        put_text(out, label_quoted(view->labels, value->metric->name));
        put_text(out, ":");
        put_double(out, value->value);
    }
    put_text(out, "}");
}

static void set_origin(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    GString *out = view->out;
    if (view->fields & FIELD_COMM)
        set_label(view, "comm", label_text(view->labels, sample->command));
    if (view->fields & FIELD_PID)
        put_task(key(out, "pid"), (int32_t)event->thread->process->pid);
    if (view->fields & FIELD_TID)
        put_task(key(out, "tid"), (int32_t)event->thread->tid);
    if (view->fields & FIELD_CPU)
        put_count(key(out, "cpu"), event->cpu, event->cpu != NO_CPU);
    if (view->fields & FIELD_TIME) {
        put_decimal(key(out, "time"), event->time / SECOND, 0);
        put_text(out, ".");
        put_number(out, event->time % SECOND, 9, '0');
    }
    if (view->fields & FIELD_EVENT)
        set_label(view, "event", label_text(view->labels, event->details->name));
    if (view->fields & FIELD_PERIOD)
        put_decimal(key(out, "period"), event->details->period, 0);
}

static void set_place(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    if (view->fields & FIELD_ADDR)
        put_address(key(view->out, "addr"), event->address, event->address);
    if (view->fields & FIELD_IP)
        put_address(key(view->out, "ip"), event->details->ip, event->origin != ORIGIN_TOTALS);
    if (view->fields & FIELD_SYM)
        set_label(view, "sym", sample->symbol);
    if ((view->fields & FIELD_SYM) && (view->fields & FIELD_SYMOFF))
        put_count(key(view->out, "symoff"), sample->offset, sample->symbol);
    if (view->fields & FIELD_DSO)
        set_label(view, "dso", label_module(view->labels, event->location));
    if (view->fields & FIELD_SRCLINE)
        set_label(view, "srcline", label_source_line(view->labels, event->location));
    if (view->fields & FIELD_VARIABLE)
        set_label(view, "variable", label_variable(view->labels, event));
}

void script_write_json(struct script_view *view, const struct script_sample *sample) {
    const struct event_details *details = sample->event->details;
    put_text(view->out, "{");
    set_origin(view, sample);
    set_place(view, sample);
    if (view->fields & FIELD_BRSTACK)
        set_branches(view, details);
    if ((view->fields & FIELD_PERIOD) && details->reading_count)
        set_counters(view, details);
    if ((view->fields & (FIELD_PERIOD | FIELD_METRIC)) && details->reading_count)
        put_double(key(view->out, "counted_share"), counted_share(details));
    if (view->fields & FIELD_METRIC)
        set_metrics(view, sample->metrics);
    put_text(view->out, "}\n");
}
