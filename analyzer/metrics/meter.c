#include "analyzer/metrics/meter.h"

#include "analyzer/metrics/counter_key.h"
#include "analyzer/model/each.h"

/* A name that formulas use. */
struct input {
    double value;
    uint64_t sample; /* the number of the latest that had it; 0 if none did */
};

/* A formula sums only the samples that have all of its inputs, or it would divide one group's
 * count by that of several. */
struct account {
    const struct metric *metric;
    const struct formula *formula;
    const struct input *inputs[MOST_INPUTS];
    double sums[MOST_INPUTS], enabled, running;
    bool used;
};

struct meter {
    GHashTable *by_key, *by_counter; /* struct input */
    GArray *accounts;                /* in the order of the metrics and their formulas */
    struct input *seconds, *task_clock, *cpu_clock;
    uint64_t samples;
};

static struct input *input_of(struct meter *meter, const char *name) {
    const char *key = counter_key(name);
    struct input *input = g_hash_table_lookup(meter->by_key, key);
    if (!input)
        g_hash_table_insert(meter->by_key, (gpointer)key, input = g_new0(struct input, 1));
    return input;
}

struct meter *meter_new(const struct metrics *metrics) {
    struct meter *meter = g_new0(struct meter, 1);
    meter->by_key = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    meter->by_counter = g_hash_table_new(NULL, NULL);
    meter->accounts = NEW_ARRAY(struct account);
    meter->seconds = input_of(meter, "seconds");
    meter->task_clock = input_of(meter, "task-clock");
    meter->cpu_clock = input_of(meter, "cpu-clock");
    EACH_POINTER (struct metric, metric, metrics->all) {
        EACH_POINTER (struct formula, formula, metric->formulas) {
            struct account account = {.metric = metric, .formula = formula};
            for (unsigned i = 0; i < formula->input_count; i++)
                account.inputs[i] = input_of(meter, formula->inputs[i]);
            g_array_append_val(meter->accounts, account);
        }
    }
    return meter;
}

void meter_free(struct meter *meter) {
    g_hash_table_unref(meter->by_key);
    g_hash_table_unref(meter->by_counter);
    g_array_unref(meter->accounts);
    g_free(meter);
}

/* The first value stands, as where a group has both cycles:u and cycles:k. */
static void offer(const struct meter *meter, struct input *input, double value) {
    if (input->sample != meter->samples)
        *input = (struct input){value, meter->samples};
}

static void read_inputs(struct meter *meter, const struct event_details *details) {
    meter->samples++;
    for (unsigned i = 0; i < details->reading_count; i++) {
        const struct reading *reading = &details->readings[i];
        struct input *input = g_hash_table_lookup(meter->by_counter, reading->counter);
        if (!input)
            g_hash_table_insert(meter->by_counter, (gpointer)reading->counter,
                                input = input_of(meter, reading->counter->name));
        double value = reading_value(details, reading);
        offer(meter, input, value);
        /* A clock counts nanoseconds, whichever unit perf has scaled it to. */
        if (input == meter->task_clock || input == meter->cpu_clock)
            offer(meter, meter->seconds, value / reading->counter->scale / SECOND);
    }
    if (details->running)
        offer(meter, meter->seconds, (double)MAX(details->enabled, details->running) / SECOND);
}

void meter_add(struct meter *meter, const struct event_details *details) {
    if (!details->reading_count || (details->enabled && !details->running))
        return; /* counters that never had the PMU say nothing */
    read_inputs(meter, details);
    EACH_ELEMENT (struct account, account, meter->accounts) {
        unsigned count = account->formula->input_count, present = 0;
        while (present < count && account->inputs[present]->sample == meter->samples)
            present++;
        if (present < count)
            continue;
        for (unsigned i = 0; i < count; i++)
            account->sums[i] += account->inputs[i]->value;
        account->enabled += (double)details->enabled;
        account->running += (double)details->running;
        account->used = true;
    }
}

void meter_take(struct meter *meter, GArray *values) {
    const struct metric *done = NULL;
    g_array_set_size(values, 0);
    EACH_ELEMENT (struct account, account, meter->accounts) {
        if (!account->used)
            continue;
        struct metric_value value = {
            account->metric, 0,
            account->enabled > account->running ? account->running / account->enabled : 1};
        if (done != account->metric &&
            formula_evaluate(account->formula, account->sums, &value.value)) {
            g_array_append_val(values, value);
            done = account->metric;
        }
        memset(account->sums, 0, sizeof account->sums);
        account->enabled = account->running = 0;
        account->used = false;
    }
}

const char *meter_lack(const struct meter *meter, const struct metric *metric) {
    const char *first_lack = NULL;
    EACH_ELEMENT (struct account, account, meter->accounts) {
        if (account->metric != metric)
            continue;
        unsigned present = 0;
        while (present < account->formula->input_count && account->inputs[present]->sample)
            present++;
        if (present == account->formula->input_count)
            return NULL;
        first_lack = first_lack ? first_lack : account->formula->inputs[present];
    }
    return first_lack;
}
