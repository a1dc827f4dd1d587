#include "agent/resolve/topology.h"

#include "common/system/files.h"

#include <stdio.h>
#include <unistd.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%u/"
#define MOST_NODES 64
#define MOST_CACHES 8

/* The first number in a file, which for a list of CPUs is the lowest. */
static long number_in(unsigned cpu, const char *folder, const char *file, long fallback) {
    char path[128];
    snprintf(path, sizeof path, CPU_DIRECTORY "%s/%s", cpu, folder, file);
    long number = file_read_number(path, fallback);
    return number < 0 ? fallback : number;
}

static bool has_entry(unsigned cpu, const char *prefix, unsigned number) {
    char path[128];
    snprintf(path, sizeof path, CPU_DIRECTORY "%s%u", cpu, prefix, number);
    return access(path, F_OK) == 0;
}

void topology_note_cpu(struct topology *topology, struct output *output, uint16_t cpu) {
    if (cpu == NO_CPU || isset(topology->described, cpu))
        return;
    setbit(topology->described, cpu);
    unsigned node = 0, last_cache = 0;
    while (node < MOST_NODES && !has_entry(cpu, "node", node))
        node++;
    while (last_cache < MOST_CACHES && has_entry(cpu, "cache/index", last_cache + 1))
        last_cache++;
    char cache[32];
    snprintf(cache, sizeof cache, "cache/index%u", last_cache);
    struct record record = {
        RECORD_CPU,
        .cpu = {.cpu = cpu,
                .core = (uint64_t)number_in(cpu, "topology", "thread_siblings_list", cpu),
                .package = (uint64_t)number_in(cpu, "topology", "physical_package_id", 0),
                .node = node % MOST_NODES,
                .cache = (uint64_t)number_in(cpu, cache, "shared_cpu_list", cpu),
                .cache_size = (uint64_t)number_in(cpu, cache, "size", 0) * KIB,
                .line_size = (uint64_t)number_in(cpu, cache, "coherency_line_size", 0)}};
    output_add(output, &output->process, &record);
}
