#include "analyzer/metrics/meter.h"
#include "analyzer/model/each.h"
#include "analyzer/views/script/sample.h"

#include <json.h>
#include <math.h>

static json_object *set(json_object *object, const char *key, json_object *value) {
    json_object_object_add_ex(object, key, value, JSON_C_OBJECT_ADD_CONSTANT_KEY);
    return value;
}

static json_object *new_label(const char *label) {
    return label ? json_object_new_string(label) : NULL;
}

/* As a string, since JavaScript's numbers are too short. */
static json_object *new_address(uint64_t address) {
    char text[sizeof "0x" + 16];
    g_snprintf(text, sizeof text, "0x%lx", address);
    return json_object_new_string(text);
}

static json_object *new_real(double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return isfinite(value)
               ? json_object_new_double_s(value, g_ascii_formatd(text, sizeof text, "%.15g", value))
               : NULL;
}

static json_object *append_object(json_object *array) {
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

static void set_counters(json_object *object, struct labels *labels,
                         const struct event_details *details) {
    json_object *counters = set(object, "counters", json_object_new_array());
    for (unsigned i = 0; i < details->reading_count; i++) {
        const struct reading *reading = &details->readings[i];
        json_object *entry = append_object(counters);
        set(entry, "event", new_label(label_text(labels, reading->counter->name)));
        set(entry, "count", json_object_new_uint64(reading->change));
        set(entry, "value", new_real(reading_value(details, reading)));
        set(entry, "unit", new_label(label_text(labels, reading->counter->unit)));
    }
}

static void set_branches(json_object *object, const struct event_details *details) {
    json_object *branches = set(object, "brstack", json_object_new_array());
    for (unsigned i = 0; i < details->branch_count; i++) {
        struct branch_flags flags = details->branches[i].flags;
        json_object *entry = append_object(branches);
        set(entry, "from", new_address(details->branches[i].from_ip));
        set(entry, "to", new_address(details->branches[i].to_ip));
        set(entry, "mispredicted",
            flags.mispredicted || flags.predicted ? json_object_new_boolean(flags.mispredicted)
                                                  : NULL);
        set(entry, "cycles", flags.cycles ? json_object_new_uint64(flags.cycles) : NULL);
        set(entry, "type", new_label(*branch_type_name(flags) ? branch_type_name(flags) : NULL));
    }
}

static void set_origin(json_object *object, const struct script_view *view,
                       const struct script_sample *sample) {
    const struct event *event = sample->event;
    if (view->fields & FIELD_COMM)
        set(object, "comm", new_label(label_text(view->labels, sample->command)));
    if (view->fields & FIELD_PID)
        set(object, "pid", json_object_new_int((int32_t)event->thread->process->pid));
    if (view->fields & FIELD_TID)
        set(object, "tid", json_object_new_int((int32_t)event->thread->tid));
    if (view->fields & FIELD_CPU)
        set(object, "cpu", event->cpu == NO_CPU ? NULL : json_object_new_int(event->cpu));
    if (view->fields & FIELD_TIME) {
        char text[32];
        g_snprintf(text, sizeof text, "%lu.%09lu", event->time / SECOND, event->time % SECOND);
        set(object, "time", json_object_new_double_s((double)event->time / SECOND, text));
    }
    if (view->fields & FIELD_EVENT)
        set(object, "event", new_label(label_text(view->labels, event->details->name)));
    if (view->fields & FIELD_PERIOD)
        set(object, "period", json_object_new_uint64(event->details->period));
}

static void set_place(json_object *object, const struct script_view *view,
                      const struct script_sample *sample) {
    const struct event *event = sample->event;
    if (view->fields & FIELD_ADDR)
        set(object, "addr", event->address ? new_address(event->address) : NULL);
    if (view->fields & FIELD_IP)
        set(object, "ip", event->origin == ORIGIN_TOTALS ? NULL : new_address(event->details->ip));
    if (view->fields & FIELD_SYM)
        set(object, "sym", new_label(sample->symbol));
    if ((view->fields & FIELD_SYM) && (view->fields & FIELD_SYMOFF))
        set(object, "symoff", sample->symbol ? json_object_new_uint64(sample->offset) : NULL);
    if (view->fields & FIELD_DSO)
        set(object, "dso", new_label(label_module(view->labels, event->location)));
    if (view->fields & FIELD_SRCLINE)
        set(object, "srcline", new_label(label_source_line(view->labels, event->location)));
    if (view->fields & FIELD_VARIABLE)
        set(object, "variable", new_label(label_variable(view->labels, event)));
}

void script_write_json(struct script_view *view, const struct script_sample *sample) {
    const struct event_details *details = sample->event->details;
    json_object *object = json_object_new_object();
    set_origin(object, view, sample);
    set_place(object, view, sample);
    if (view->fields & FIELD_BRSTACK)
        set_branches(object, details);
    if ((view->fields & FIELD_PERIOD) && details->reading_count)
        set_counters(object, view->labels, details);
    if ((view->fields & (FIELD_PERIOD | FIELD_METRIC)) && details->reading_count)
        set(object, "counted_share", new_real(counted_share(details)));
    if (view->fields & FIELD_METRIC) {
        json_object *metrics = set(object, "metrics", json_object_new_object());
        EACH_ELEMENT (struct metric_value, value, sample->metrics)
            set(metrics, value->metric->name, new_real(value->value));
    }
    g_string_append(view->out,
                    json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN |
                                                               JSON_C_TO_STRING_NOSLASHESCAPE));
    g_string_append_c(view->out, '\n');
    json_object_put(object);
}
