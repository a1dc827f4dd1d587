#include "common/perf/pmu.h"

#include "common/system/files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_SIZE 160

bool pmu_read(const struct pmu *pmu, const char *folder, const char *name, char *text,
              size_t capacity) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s/%s", pmu->root, pmu->name, folder, name);
    if (strchr(name, '/') || file_read(path, text, capacity) <= 0)
        return false;
    text[strcspn(text, "\n")] = '\0';
    return true;
}

bool pmu_has(const struct pmu *pmu, const char *folder, const char *name) {
    char text[TEXT_SIZE];
    return pmu_read(pmu, folder, name, text, sizeof text);
}

long pmu_capability(const struct pmu *pmu, const char *name) {
    char text[TEXT_SIZE];
    return pmu_read(pmu, "caps", name, text, sizeof text) ? strtol(text, NULL, 0) : 0;
}

bool pmu_find(const char *root, const char *name, struct pmu *pmu) {
    char text[TEXT_SIZE];
    pmu->root = root;
    snprintf(pmu->name, sizeof pmu->name, "%s", name);
    if (!pmu_read(pmu, ".", "type", text, sizeof text))
        return false;
    pmu->type = (uint32_t)strtoul(text, NULL, 10);
    return true;
}

unsigned pmu_find_cores(const char *root, struct pmu pmus[MOST_CORE_PMUS]) {
    static const char *const names[] = {"cpu", "cpu_core", "cpu_atom", "armv8_pmuv3_0"};
    unsigned count = 0;
    for (size_t i = 0; i < COUNT_OF(names) && count < MOST_CORE_PMUS; i++)
        count += pmu_find(root, names[i], &pmus[count]);
    return count;
}

/* A format is such as "config:0-7,32-35", and the value's low bits go to the first range. */
static bool deposit(const char *format, uint64_t value, struct perf_event_attr *event) {
    static const char *const names[] = {"config:", "config1:", "config2:"};
    __u64 *const words[] = {&event->config, &event->config1, &event->config2};
    size_t which = 0;
    while (which < COUNT_OF(names) && strncmp(format, names[which], strlen(names[which])) != 0)
        which++;
    if (which == COUNT_OF(names))
        return false;
    char *at = strchr(format, ':');
    do {
        unsigned long low = strtoul(at + 1, &at, 10),
                      high = *at == '-' ? strtoul(at + 1, &at, 10) : low;
        for (unsigned long bit = low; bit <= high && bit < 64; bit++, value >>= 1)
            *words[which] = (*words[which] & ~(1ULL << bit)) | (value & 1) << bit;
    } while (*at == ',');
    return value == 0;
}

static bool encode(const struct pmu *pmu, const char *terms, bool in_alias,
                   struct perf_event_attr *event) {
    for (const char *at = terms; *at; at += strspn(at, ", ")) {
        char name[TEXT_SIZE], text[TEXT_SIZE], *end;
        size_t length = strcspn(at, "=, ");
        snprintf(name, sizeof name, "%.*s", (int)length, at);
        at += length;
        bool has_value = *at == '=';
        uint64_t value = has_value ? strtoull(at + 1, &end, 0) : 1;
        if (has_value && end == at + 1)
            return false;
        at = has_value ? end : at;
        bool encoded = pmu_read(pmu, "format", name, text, sizeof text)
                           ? deposit(text, value, event)
                           : !has_value && !in_alias &&
                                 pmu_read(pmu, "events", name, text, sizeof text) &&
                                 encode(pmu, text, true, event);
        if (!encoded)
            return false;
    }
    return true;
}

bool pmu_encode(const struct pmu *pmu, const char *terms, struct perf_event_attr *event) {
    event->type = pmu->type;
    return encode(pmu, terms, false, event);
}
