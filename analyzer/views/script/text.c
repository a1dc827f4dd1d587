#include "analyzer/model/each.h"
#include "analyzer/views/script/columns.h"
#include "analyzer/views/script/sample.h"

static const char *or_unknown(const char *label) {
    return label ? label : "[unknown]";
}

/* The kernel gives -1 for a task that has gone. */
static size_t put_id(GString *out, uint64_t id, size_t width) {
    size_t start = out->len;
    if (id == UINT32_MAX)
        put_aligned(out, "-1", width);
    else
        put_decimal(out, id, width);
    return out->len - start;
}

static void write_task(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    GString *out = view->out;
    unsigned ids = view->fields & (FIELD_PID | FIELD_TID);
    if (view->fields & FIELD_COMM) {
        put_aligned(out, label_text(view->labels, sample->command), 16);
        put_text(out, " ");
    }
    if (ids)
        put_id(out, ids & FIELD_PID ? event->thread->process->pid : event->thread->tid, 5);
    if (ids == (FIELD_PID | FIELD_TID)) {
        put_text(out, "/");
        put_padding(out, ' ', put_id(out, event->thread->tid, 0), 5);
    }
    if (ids)
        put_text(out, " ");
    if ((view->fields & FIELD_CPU) && event->cpu != NO_CPU) {
        put_text(out, "[");
        put_number(out, event->cpu, 3, '0');
        put_text(out, "] ");
    } else if ((view->fields & FIELD_CPU) && !view->profile->from_perf) {
        put_text(out, "[-01] "); /* the other lines have the column */
    }
}

static void write_start(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    GString *out = view->out;
    struct phrase_key task = {(uintptr_t)event->thread, event->cpu, (uintptr_t)sample->command};
    if (!phrase_recall(view->tasks, task, out)) {
        write_task(view, sample);
        phrase_remember(view->tasks, out);
    }
    if (view->fields & FIELD_TIME) {
        put_decimal(out, event->time / SECOND, 5);
        put_text(out, ".");
        put_number(out, event->time % SECOND / MICROSECOND, 6, '0');
        put_text(out, ": ");
    }
}

static void write_module(const struct script_view *view, uint64_t location) {
    put_text(view->out, "(");
    put_text(view->out, or_unknown(label_module(view->labels, location)));
    put_text(view->out, ")");
}

static void write_branch_end(const struct script_view *view, uint64_t ip, uint64_t location) {
    put_text(view->out, "0x");
    put_hexadecimal(view->out, ip, 0);
    if (view->fields & FIELD_DSO)
        write_module(view, location);
    put_text(view->out, "/");
}

static void write_branch(const struct script_view *view, const struct branch *branch) {
    GString *out = view->out;
    struct branch_flags flags = branch->flags;
    put_text(out, " ");
    write_branch_end(view, branch->from_ip, branch->from);
    write_branch_end(view, branch->to_ip, branch->to);
    put_bytes(out, flags.predicted ? "P/" : flags.mispredicted ? "M/" : "-/", 2);
    put_bytes(out, flags.in_transaction ? "X/" : "-/", 2);
    put_bytes(out, flags.aborted ? "A/" : "-/", 2);
    put_decimal(out, flags.cycles, 0);
    put_text(out, "/");
    put_text(out, branch_type_name(flags));
    put_text(out, " ");
}

static void write_code(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    GString *out = view->out;
    if (view->fields & FIELD_IP) {
        put_text(out, " ");
        put_hexadecimal(out, event->details->ip, 16);
    }
    if (view->fields & FIELD_SYM) {
        put_text(out, " ");
        put_text(out, event->origin == ORIGIN_TOTALS ? "[end]" : or_unknown(sample->symbol));
    }
    if ((view->fields & FIELD_SYM) && (view->fields & FIELD_SYMOFF) && sample->symbol) {
        put_text(out, "+0x");
        put_hexadecimal(out, sample->offset, 0);
    }
    if (view->fields & FIELD_DSO) {
        put_text(out, " ");
        write_module(view, event->location);
    }
}

static void write_end(const struct script_view *view, const struct script_sample *sample) {
    const struct event *event = sample->event;
    GString *out = view->out;
    if (view->fields & FIELD_ADDR)
        put_hexadecimal(out, event->address, 16);
    struct phrase_key code = {event->details->ip, 1U + event->origin, event->location};
    if (!phrase_recall(view->code, code, out)) {
        write_code(view, sample);
        phrase_remember(view->code, out);
    }
    if (view->fields & FIELD_VARIABLE) {
        const char *variable = label_variable(view->labels, event);
        put_text(out, " ");
        put_text(out, variable ? variable : "-");
    }
    const char *line =
        view->fields & FIELD_SRCLINE ? label_source_line(view->labels, event->location) : NULL;
    if (line) {
        put_text(out, "\n  ");
        put_text(out, line);
    }
    for (unsigned i = 0; (view->fields & FIELD_BRSTACK) && i < event->details->branch_count; i++)
        write_branch(view, &event->details->branches[i]);
    put_text(out, "\n");
}

static void write_line(struct script_view *view, const struct script_sample *sample,
                       const char *name, uint64_t period) {
    write_start(view, sample);
    if (view->fields & FIELD_PERIOD) {
        put_decimal(view->out, period, 10);
        put_text(view->out, " ");
    }
    struct phrase_key event = {(uintptr_t)name, view->event_width, 0};
    if ((view->fields & FIELD_EVENT) && !phrase_recall(view->events, event, view->out)) {
        name = label_text(view->labels, name);
        view->event_width = MAX(view->event_width, strlen(name));
        put_aligned(view->out, name, view->event_width);
        put_text(view->out, ": ");
        phrase_remember(view->events, view->out);
    }
    write_end(view, sample);
}

static void write_metric(const struct script_view *view, const struct script_sample *sample,
                         const struct metric_value *value) {
    GString *out = view->out;
    const struct metric *metric = value->metric;
    write_start(view, sample);
    put_text(out, "\tmetric: ");
    put_real(out, value->value, metric->decimals, 8);
    put_text(out, *metric->unit ? label_text(view->labels, metric->unit) : " ");
    put_text(out, " ");
    put_text(out, label_text(view->labels, metric->label));
    if (value->counted < ALWAYS_COUNTED) {
        put_text(out, " (counted ");
        put_real(out, 100 * value->counted, 0, 0);
        put_text(out, "% of the time)");
    }
    put_text(out, "\n");
}

void script_write_text(struct script_view *view, const struct script_sample *sample) {
    const struct event_details *details = sample->event->details;
    const struct reading *readings = details->readings;
    if (view->fields != FIELD_METRIC) {
        for (unsigned i = 0; i < details->reading_count; i++)
            view->event_width = MAX(view->event_width, strlen(readings[i].counter->name));
        for (unsigned i = 0; i < details->reading_count; i++)
            write_line(view, sample, readings[i].counter->name, readings[i].change);
        if (!details->reading_count)
            write_line(view, sample, details->name, details->period);
    }
    EACH_ELEMENT (struct metric_value, value, sample->metrics)
        write_metric(view, sample, value);
}
