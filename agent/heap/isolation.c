#include "agent/heap/isolation.h"

#include "agent/base/pages.h"
#include "agent/maps/call_stacks.h"
#include "common/settings/sites.h"
#include "common/system/files.h"

enum answer { UNASKED, COVERED, LEFT_ALONE };

size_t isolation_line_size;
static const char *sites;
static atomic_uchar *answers; /* by stack id */

void isolation_start(const struct settings *settings) {
    sites = settings->isolate;
    if (*sites && (answers = pages_map(1U << STACK_ID_BITS)))
        isolation_line_size = settings->line_size;
}

bool isolation_covers(uint32_t stack) {
    if (answers[stack] != UNASKED)
        return answers[stack] == COVERED;
    unsigned depth;
    const uint64_t *frames = call_stacks_get(stack, &depth);
    bool covered = sites_include(sites, "", 0);
    for (unsigned i = 0; i < depth && !covered; i++) {
        const char *path = module_get((unsigned)location_module(frames[i]))->path;
        covered =
            path && sites_include(sites, path_basename(path), location_address(frames[i]) - 1);
    }
    answers[stack] = covered ? COVERED : LEFT_ALONE;
    return covered;
}
