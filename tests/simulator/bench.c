/* Runs every scenario with many seeds, and tallies the verdicts against the known answers. */
#include "tests/simulator/hardware.h"
#include "tests/simulator/simulation.h"

#include <math.h>
#include <stdio.h>

#define LEAST_FOUND 0.99

struct tally {
    unsigned cpus, trials;
    unsigned bugs, found, all_clears, undecided;
    unsigned bugs_here, found_here; /* those that are costly on this machine too */
    unsigned negatives, false_alarms, clean;
    double error, absolute_error; /* of the share, summed over `found_here` */
    double overhead, most_overhead;
};

static struct {
    int seeds, seed, cpus, threads;
    char *scenario;
    gboolean all_rings, verbose;
} chosen = {.seeds = 10};

static void count(struct tally *tally, const struct trial *trial, const struct result *result) {
    const struct diagnosis *verdict = &result->verdict;
    tally->trials++;
    tally->overhead += result->overhead;
    tally->most_overhead = fmax(tally->most_overhead, result->overhead);
    tally->false_alarms += result->false_alarm;
    tally->negatives += !trial->scenario->has_bug;
    tally->clean += !trial->scenario->has_bug && verdict->answer == ANSWER_CLEAN;
    if (!result->costly)
        return;
    tally->bugs++;
    tally->found += verdict->found;
    tally->all_clears += verdict->answer == ANSWER_CLEAN;
    tally->undecided += verdict->answer == ANSWER_CANNOT_TELL;
    tally->bugs_here += result->cost >= COSTLY_SHARE;
    if (result->cost < COSTLY_SHARE || !verdict->found)
        return;
    tally->found_here++;
    tally->error += verdict->share - result->cost;
    tally->absolute_error += fabs(verdict->share - result->cost);
}

/* Returns NULL if the verdict is right. */
static const char *fault_of(const struct trial *trial, const struct result *result) {
    enum answer answer = result->verdict.answer;
    if (result->false_alarm)
        return "FALSE ALARM";
    if (result->costly && !result->verdict.found)
        return answer == ANSWER_CLEAN ? "WRONG ALL-CLEAR" : "MISSED";
    return !trial->scenario->has_bug && answer != ANSWER_CLEAN ? "not clean" : NULL;
}

static void print_trial(const struct trial *trial, const struct result *result, const char *fault) {
    const struct diagnosis *verdict = &result->verdict;
    printf("%-15s SCENARIO=%s CPUS=%u SEED=%u: %u threads", fault ? fault : "right",
           trial->scenario->name, trial->cpus, trial->seed, result->threads);
    if (trial->scenario->has_bug)
        printf(", costs %.1f%% (%.1f%% on enough CPUs)", 100 * result->cost,
               100 * result->cost_on_enough_cpus);
    if (verdict->found)
        printf(", reported %.1f%% (%.1f%%)", 100 * verdict->share, 100 * verdict->expected);
    printf("%s%s\n", *verdict->reason ? ", " : "", verdict->reason);
    fflush(stdout);
}

static struct tally run_machine(unsigned cpus, const struct scenario *only) {
    struct tally tally = {.cpus = cpus};
    unsigned first = (unsigned)MAX(chosen.seed, 1);
    unsigned last = (unsigned)(chosen.seed ? chosen.seed : chosen.seeds);
    for (const struct scenario *scenario = scenarios; scenario < scenarios + scenario_count;
         scenario++) {
        for (unsigned seed = first; seed <= last && (!only || scenario == only); seed++) {
            struct trial trial = {scenario,         cpus,          seed, (unsigned)chosen.threads,
                                  chosen.all_rings, chosen.verbose};
            struct result result = simulate(trial);
            const char *fault = fault_of(&trial, &result);
            count(&tally, &trial, &result);
            if (fault || only || chosen.verbose)
                print_trial(&trial, &result, fault);
        }
    }
    return tally;
}

static void print_heading(void) {
    printf("\n      bugs of 5%% or more              of 5%% here   negatives              "
           "share error    overhead\n"
           "CPUs   all found all-clear can't tell   all found     all alarms clean     "
           "mean   bias   mean   most\n");
}

static void print_tally(const struct tally *tally) {
    double found = MAX(tally->found_here, 1);
    printf("%4u %5u %5u %9u %10u %5u %5u %7u %6u %5u %8.1f %+6.1f %5.1f%% %5.1f%%\n", tally->cpus,
           tally->bugs, tally->found, tally->all_clears, tally->undecided, tally->bugs_here,
           tally->found_here, tally->negatives, tally->false_alarms, tally->clean,
           100 * tally->absolute_error / found, 100 * tally->error / found,
           100 * tally->overhead / MAX(tally->trials, 1), 100 * tally->most_overhead);
}

static bool passes(const struct tally *tally) {
    return tally->found >= LEAST_FOUND * tally->bugs && !tally->all_clears && !tally->false_alarms;
}

static bool parse_options(int argc, char **argv) {
    const GOptionEntry entries[] = {
        {"seeds", 0, 0, G_OPTION_ARG_INT, &chosen.seeds, "Seeds for each scenario (10)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &chosen.seed, "Only this seed, from 1", "N"},
        {"scenario", 0, 0, G_OPTION_ARG_STRING, &chosen.scenario, "Only this scenario", "NAME"},
        {"cpus", 0, 0, G_OPTION_ARG_INT, &chosen.cpus, "Only this machine, up to 256", "N"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &chosen.threads, "From 2 to 2000", "N"},
        {"all-rings", 0, 0, G_OPTION_ARG_NONE, &chosen.all_rings, "Sample every thread", NULL},
        {"verbose", 0, 0, G_OPTION_ARG_NONE, &chosen.verbose, "Print each round", NULL},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_add_main_entries(context, entries, NULL);
    if (g_option_context_parse(context, &argc, &argv, NULL) && argc == 1 && chosen.seeds > 0 &&
        chosen.seed >= 0 && chosen.cpus >= 0 && chosen.cpus <= MOST_CPUS && chosen.threads >= 0 &&
        chosen.threads != 1 && chosen.threads <= MOST_PROGRAM_THREADS &&
        (!chosen.scenario || scenario_find(chosen.scenario)))
        return true;
    g_autofree char *help = g_option_context_get_help(context, true, NULL);
    fprintf(stderr, "%sScenarios:\n", help);
    for (unsigned i = 0; i < scenario_count; i++)
        fprintf(stderr, "  %s\n", scenarios[i].name);
    return false;
}

int main(int argc, char **argv) {
    static const unsigned machines[] = {2, 16, 64, 256, 1};
    if (!parse_options(argc, argv))
        return 2;
    const struct scenario *only = chosen.scenario ? scenario_find(chosen.scenario) : NULL;
    struct tally tallies[COUNT_OF(machines)];
    size_t machine_count = chosen.cpus ? 1 : COUNT_OF(machines);
    for (size_t i = 0; i < machine_count; i++)
        tallies[i] = run_machine(chosen.cpus ? (unsigned)chosen.cpus : machines[i], only);
    print_heading();
    bool passed = true;
    for (size_t i = 0; i < machine_count; i++) {
        if (tallies[i].cpus == 1)
            printf("One CPU, which does not decide the exit status:\n");
        else
            passed &= passes(&tallies[i]);
        print_tally(&tallies[i]);
    }
    printf("\nA bug counts if it costs 5%% here or with a CPU for every thread. The share's error "
           "is in\npoints of CPU time.\n");
    return !passed;
}
