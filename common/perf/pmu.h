/* Reads a PMU's description in sysfs, as the kernel's Documentation/ABI/testing/
 * sysfs-bus-event_source-devices-* define it. */
#pragma once

#include "linesman/basics.h"

#include <linux/perf_event.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define MOST_CORE_PMUS 2

struct pmu {
    const char *root;
    char name[32];
    uint32_t type;
};

/* `root` is PMU_DIRECTORY, or a copy of it. */
bool pmu_find(const char *root, const char *name, struct pmu *pmu);
/* The PMUs of the cores: none on most VMs, and two on a hybrid processor. */
unsigned pmu_find_cores(const char *root, struct pmu pmus[MOST_CORE_PMUS]);

/* Reads a file such as "events", "slots" without its newline. */
bool pmu_read(const struct pmu *pmu, const char *folder, const char *name, char *text,
              size_t capacity);
bool pmu_has(const struct pmu *pmu, const char *folder, const char *name);
/* 0 if it is absent. */
long pmu_capability(const struct pmu *pmu, const char *name);

/* Sets the type, and terms such as "mem-loads,ldlat=30". A later term replaces the bits of an
 * earlier one. Fails if one is unknown or its value does not fit. */
bool pmu_encode(const struct pmu *pmu, const char *terms, struct perf_event_attr *event);
