#include "analyzer/findings/untracked.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/inference.h"
#include "common/sharing/size_class.h"

/* No allocator gives less room. */
#define LEAST_ROOM 16

static bool same_class(uint64_t a, uint64_t b) {
    return size_class(MAX(a, LEAST_ROOM)) == size_class(MAX(b, LEAST_ROOM));
}

/* Sites that differ only further out are one, with the frames that they have in common. */
static bool agree(struct busy_site *chosen, const struct busy_site *site) {
    if (!site->stack || (chosen->stack && chosen->stack->frames[0] != site->stack->frames[0]))
        return false;
    if (!chosen->stack)
        *chosen = *site;
    else if (chosen->stack != site->stack)
        chosen->stack = site->first_frame;
    chosen->size = MAX(chosen->size, site->size);
    return true;
}

/* With a type, some site must be known to allocate it, and those known to allocate another are left
 * out. */
static bool only_site(struct namer *namer, const struct process *process, uint64_t size,
                      const struct type *type, struct busy_site *chosen) {
    bool matched = false;
    *chosen = (struct busy_site){0};
    EACH_ELEMENT (struct busy_site, site, process->busy_sites) {
        if ((site->size || site->stack) && !same_class(site->size, size))
            continue;
        const struct type *allocated = type ? infer_from_allocation(namer, site->stack).type : NULL;
        if (allocated && !type_equal(allocated, type))
            continue;
        if (!agree(chosen, site))
            return false;
        matched |= allocated || !type;
    }
    return matched;
}

bool untracked_block_infer(struct namer *namer, const struct touch *touch,
                           const struct object *found, struct object *block) {
    const struct event *event = touch->event;
    const struct process *process = event->thread->process;
    if (!process->busy_sites->len)
        return false;
    struct pointer used = infer_from_access(namer, event->instruction, event->callers);
    const struct type *type = is_user_record(used.type) && !used.variable ? used.type : NULL;
    struct busy_site site;
    *block = (struct object){.kind = OBJECT_HEAP, .inferred = true};
    if (found) {
        bool fills = type && same_class(type->size, found->size);
        if (!(fills && only_site(namer, process, found->size, type, &site)) &&
            !only_site(namer, process, found->size, NULL, &site))
            return false;
        block->start = found->start;
        block->size =
            size_class(site.size) < SMALL_SIZE_CLASSES && touch->address < found->start + site.size
                ? site.size
                : found->size;
    } else {
        if (!type || used.indexed || !only_site(namer, process, type->size, type, &site))
            return false;
        block->start = touch->source->address - (uint64_t)used.offset;
        block->size = type->size;
    }
    block->allocation = site.stack;
    return true;
}
