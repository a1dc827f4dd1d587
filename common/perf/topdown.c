#include "common/perf/topdown.h"

#include <stdlib.h>
#include <string.h>

static const struct topdown_event BEFORE_ICE_LAKE[] = {
    {.name = "topdown-total-slots"},      {.name = "topdown-fetch-bubbles"},
    {.name = "topdown-recovery-bubbles"}, {.name = "topdown-slots-retired"},
    {.name = "topdown-slots-issued"},     {0}};

/* Atom cores have these too, as ordinary counters. */
static const struct topdown_event SINCE_ICE_LAKE[] = {{.name = "topdown-retiring"},
                                                      {.name = "topdown-bad-spec"},
                                                      {.name = "topdown-fe-bound"},
                                                      {.name = "topdown-be-bound"},
                                                      {0}};

/* The NMI watchdog holds one of the six counters, so the slots that went to the sibling thread are
 * not counted: they are what remains. */
#define ZEN(width)                                                                                 \
    {                                                                                              \
        {"dispatch-slots", "event=0x76", width},                                                   \
            {"de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=0x01", 1},         \
            {"de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e", 1},               \
            {"de_src_op_disp.all", "event=0xaa,umask=0x07", 1}, {"ex_ret_ops", "event=0xc1", 1},   \
            {0},                                                                                   \
    }
static const struct topdown_event ZEN_4[] = ZEN(6), ZEN_5[] = ZEN(8);

const struct topdown_event *topdown_events(const struct pmu *pmu, unsigned zen) {
    if (pmu_has(pmu, "events", SINCE_ICE_LAKE[0].name))
        return SINCE_ICE_LAKE;
    if (pmu_has(pmu, "events", BEFORE_ICE_LAKE[0].name))
        return BEFORE_ICE_LAKE;
    return zen == 4 ? ZEN_4 : zen == 5 ? ZEN_5 : NULL;
}

static unsigned long number_after(const char *cpuinfo, const char *key) {
    const char *line = strstr(cpuinfo, key), *colon = line ? strchr(line, ':') : NULL;
    return colon ? strtoul(colon + 1, NULL, 10) : 0;
}

unsigned zen_generation(const char *cpuinfo) {
    /* Each family is shared with another generation. */
    static const struct {
        uint8_t family, first_model, last_model, generation;
    } ranges[] = {
        {0x19, 0x10, 0x1f, 4}, {0x19, 0x60, 0xaf, 4}, {0x1a, 0x00, 0x4f, 5}, {0x1a, 0x60, 0x7f, 5}};
    unsigned long family = number_after(cpuinfo, "\ncpu family\t"),
                  model = number_after(cpuinfo, "\nmodel\t");
    for (size_t i = 0; i < COUNT_OF(ranges) && strstr(cpuinfo, "AuthenticAMD"); i++) {
        if (family == ranges[i].family && model >= ranges[i].first_model &&
            model <= ranges[i].last_model)
            return ranges[i].generation;
    }
    return 0;
}
