#include "analyzer/analysis/advice.h"

#include "analyzer/model/each.h"

static bool spans_heap_blocks(const struct reported_line *line) {
    const struct object *first = NULL;
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (!access->object || access->object->kind != OBJECT_HEAP)
            continue;
        if (first && first->start != access->object->start)
            return true;
        first = access->object;
    }
    return false;
}

const char *advise(struct namer *namer, const struct finding *finding) {
    (void)namer;
    if (finding->kind == SHARING_TRUE)
        return "Padding cannot help, because the threads use the same bytes. Share them less "
               "often, "
               "or give each thread its own copy and combine the copies later.";
    if (spans_heap_blocks(finding->lines->pdata[0]))
        return "Give each of these heap blocks whole cache lines: allocate it with "
               "aligned_alloc(64, size), with the size rounded up to a multiple of 64.";
    return "Put what different threads use on different cache lines, for example with alignas(64) "
           "on each of these variables.";
}
