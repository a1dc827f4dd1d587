#include "analyzer/naming/shape.h"

#include "analyzer/naming/routine.h"
#include "common/code/access.h"

static const struct access *access_near(struct namer *namer, uint64_t location, bool exact) {
    static const char questions[2];
    bool fresh;
    struct access *access = namer_memo(namer, location, &questions[exact], sizeof *access, &fresh);
    uint64_t pc = location_address(location);
    const struct routine *routine = fresh ? routine_at(namer_binary(namer, location), pc) : NULL;
    if (routine && (exact ? access_at_breakpoint : access_before_interrupt)(
                       &routine->function, pc, &(struct registers){0}, access))
        access->flags |= routine->function.has_atomic ? ACCESS_NEAR_ATOMIC : 0;
    return access;
}

struct event event_with_shape(struct namer *namer, const struct event *event) {
    struct event whole = *event;
    bool is_memory = event->origin == ORIGIN_MEMORY;
    /* An address, such as a page fault's, need not be that of the access nearby. */
    bool is_plain = event->origin == ORIGIN_EVENT && event->weight && !event->address;
    if (event->size || !(is_memory ? event->flags : is_plain))
        return whole;
    const struct access *access =
        access_near(namer, event->location, is_memory || event->details->exact);
    if (access->flags & (is_memory ? event->flags : UINT8_MAX)) {
        whole.instruction = location_make(location_module(event->location), access->instruction);
        whole.size = access->size;
        whole.flags = access->flags;
    } else if (is_memory) {
        /* The most that an aligned access there could cover of its word. */
        whole.size = (uint16_t)(1U << __builtin_ctzll(event->address | WORD_SIZE));
        whole.flags |= ACCESS_IMPRECISE;
    }
    return whole;
}
