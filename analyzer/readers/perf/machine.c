#include "analyzer/readers/perf/machine.h"

#include <elf.h>

#define MOST_NODES 1024

enum { FEATURE_ARCHITECTURE = 6, FEATURE_PROCESSOR = 9, FEATURE_NODES = 14, FEATURE_MEMORY = 22 };

/* A list is such as "0-11,24-35". */
static void place_cpus(struct profile *profile, const char *list, uint32_t node, uint64_t *budget) {
    for (char *at = (char *)list; g_ascii_isdigit(*at); at += *at == ',') {
        uint64_t first = g_ascii_strtoull(at, &at, 10),
                 last = *at == '-' ? g_ascii_strtoull(at + 1, &at, 10) : first;
        for (uint64_t cpu = first; cpu <= last && *budget; cpu++, --*budget)
            profile_add_cpu(profile, &(struct cpu_record){.cpu = cpu, .core = cpu, .node = node});
    }
}

static void read_nodes(struct profile *profile, struct bytes bytes) {
    uint32_t count, node;
    uint64_t memory[2], budget = NO_CPU;
    struct bytes list;
    for (bool more = TAKE(&bytes, count);
         more && TAKE(&bytes, node) && TAKE(&bytes, memory) && split_string(&bytes, &list);)
        place_cpus(profile, profile_keep_text(profile, list), node, &budget);
}

/* Each node has a bit for each block of physical memory. */
static void read_memory(struct profile *profile, struct bytes bytes) {
    struct {
        uint64_t version, block_size, count;
    } head;
    struct {
        uint64_t node, size, bits;
    } entry;
    struct bytes bitmap;
    if (!TAKE(&bytes, head) || head.version != 1 || profile->memory_nodes->len)
        return;
    profile->memory_block_size = head.block_size;
    while (TAKE(&bytes, entry) && entry.node < MOST_NODES && entry.bits < MIB &&
           bytes_split(&bytes, howmany(entry.bits, 64) * sizeof(uint64_t), &bitmap)) {
        g_array_set_size(profile->memory_nodes, (guint)MAX(profile->memory_nodes->len, entry.bits));
        for (uint64_t block = 0; block < entry.bits; block++) {
            if (word_at(bitmap, block / 64) >> block % 64 & 1)
                g_array_index(profile->memory_nodes, uint16_t, block) = (uint16_t)(entry.node + 1);
        }
    }
}

void machine_add_feature(struct profile *profile, uint64_t feature, struct bytes bytes) {
    struct bytes text;
    if (feature == FEATURE_ARCHITECTURE && split_string(&bytes, &text))
        profile->machine =
            strcmp(profile_keep_text(profile, text), "aarch64") == 0 ? EM_AARCH64 : EM_X86_64;
    else if (feature == FEATURE_PROCESSOR && split_string(&bytes, &text))
        profile->processor = g_ascii_strtoull(profile_keep_text(profile, text), NULL, 16);
    else if (feature == FEATURE_NODES)
        read_nodes(profile, bytes);
    else if (feature == FEATURE_MEMORY)
        read_memory(profile, bytes);
}
