#include "agent/maps/call_stacks.h"

#include "agent/base/pages.h"
#include "common/arch/arch.h"

#include <string.h>

#define RULE_BITS 15
#define RULE_WAYS 4
#define RULE_BEING_WRITTEN 1
#define INDEX_BITS 18
#define INDEX_PROBES 32
#define STORE_WORDS (1U << STACK_ID_BITS)
/* Programs with very many stacks get shorter ones, rather than none. */
#define CROWDED_WORDS (STORE_WORDS / 2)
#define CROWDED_DEPTH 4

struct rule_entry {
    _Atomic uint64_t pc;
    _Atomic struct frame_rule rule;
};

static struct tables {
    struct rule_entry rules[1 << RULE_BITS];
    _Atomic uint32_t index[1 << INDEX_BITS];
    uint64_t store[STORE_WORDS]; /* a stack's id is where its depth lies; its frames follow */
} * tables;
static atomic_uint store_used = 1, rules_learned;

bool call_stacks_init(void) {
    tables = pages_map(sizeof *tables);
    return tables;
}

__attribute__((noinline)) static struct frame_rule learn_rule(struct rule_entry *set, uint64_t pc,
                                                              enum asker asker) {
    struct frame_rule rule;
    if (!module_frame_rule(pc, asker, &rule))
        return rule;
    rules_learned++;
    struct rule_entry *entry = &set[pc % RULE_WAYS];
    for (unsigned way = 0; way < RULE_WAYS; way++) {
        if (set[way].pc == 0)
            entry = &set[way];
    }
    if (atomic_exchange(&entry->pc, RULE_BEING_WRITTEN) != RULE_BEING_WRITTEN) {
        entry->rule = rule;
        entry->pc = pc;
    }
    return rule;
}

struct frame_rule call_stacks_rule(uint64_t pc, enum asker asker) {
    struct rule_entry *set = &tables->rules[hash_bits(pc, RULE_BITS) & ~(RULE_WAYS - 1ULL)];
    for (unsigned way = RULE_WAYS; way-- > 0;) {
        if (set[way].pc == pc) {
            struct frame_rule rule = set[way].rule;
            if (LIKELY(set[way].pc == pc))
                return rule;
        }
    }
    return learn_rule(set, pc, asker);
}

unsigned call_stacks_count_rules(void) {
    return rules_learned;
}

void call_stacks_forget_rules(void) {
    for (size_t i = 0; i < COUNT_OF(tables->rules); i++) {
        struct rule_entry *entry = &tables->rules[i];
        uint64_t pc = entry->pc;
        struct frame_rule rule = entry->rule;
        if (pc > RULE_BEING_WRITTEN && !module_get(rule.module)->permanent)
            atomic_compare_exchange_strong(&entry->pc, &pc, 0);
    }
}

static bool read_slot(const struct stack_window *window, uint64_t address, uint64_t *value) {
    if (address < window->low || address >= window->high || window->high - address < sizeof *value)
        return false;
    memcpy(value, window->bytes + (address - window->low), sizeof *value);
    return true;
}

bool frame_step(struct frame *frame, struct frame_rule rule, const struct stack_window *window,
                uint64_t *slot) {
    uint64_t caller_stack =
        (rule.base == BASE_STACK ? frame->stack : frame->frame) + (uint64_t)(int64_t)rule.offset;
    if (rule.base == BASE_NONE ||
        (rule.base == BASE_REALIGNED && !(read_slot(window, caller_stack, &caller_stack) &&
                                          read_slot(window, frame->frame, &frame->frame))))
        return false;
    *slot = caller_stack + (uint64_t)(int64_t)rule.return_slot * WORD_SIZE;
    uint64_t saved = frame->link;
    if (rule.return_slot ? caller_stack <= frame->stack || !read_slot(window, *slot, &saved)
                         : caller_stack < frame->stack)
        return false;
    frame->pc = plain_return_address(saved);
    frame->link = 0;
    /* A slot below the stack pointer is one that an epilogue has already restored. */
    if (rule.frame_slot)
        read_slot(window, caller_stack + (uint64_t)(int64_t)rule.frame_slot * WORD_SIZE,
                  &frame->frame);
    frame->stack = caller_stack;
    return frame->pc > RULE_BEING_WRITTEN + 1;
}

void call_stacks_walk(struct frame frame, const struct stack_window *window, enum asker asker,
                      struct walk *walk) {
    struct frame_rule rule;
    uint64_t slot = 0;
    walk->depth = 0;
    walk->by_frame_register = false;
    do {
        rule = call_stacks_rule(frame.pc - 1, asker);
        /* Past the first frame, an address in no module might be anything, even the host's data. */
        if (!rule.module && (walk->depth || asker == ASKER_COLLECTOR))
            break;
        walk->by_frame_register |= rule.base > BASE_STACK;
        walk->return_addresses[walk->depth] = frame.pc;
        walk->locations[walk->depth] = module_location(rule.module, frame.pc);
        walk->slots[walk->depth++] = slot;
    } while (walk->depth < STACK_MAX_FRAMES && frame_step(&frame, rule, window, &slot));
    walk->interrupted = rule.base == BASE_NONE && modules_unwinder_is_stuck();
}

static uint32_t store(const uint64_t *frames, unsigned depth) {
    if (store_used >= STORE_WORDS - depth)
        return 0;
    uint32_t id = atomic_fetch_add(&store_used, depth + 1);
    if (id >= STORE_WORDS - depth)
        return 0;
    tables->store[id] = depth;
    memcpy(&tables->store[id + 1], frames, depth * sizeof *frames);
    return id;
}

static uint32_t find_or_add(const uint64_t *frames, unsigned depth, bool may_add) {
    uint64_t hash = 0;
    for (unsigned i = 0; i < depth; i++)
        hash = hash_combine(hash, frames[i]);
    for (unsigned probe = 0; probe < INDEX_PROBES; probe++) {
        _Atomic uint32_t *entry = &tables->index[(hash + probe) % COUNT_OF(tables->index)];
        uint32_t id = *entry;
        if (id == 0) {
            uint32_t fresh = may_add ? store(frames, depth) : 0;
            if (!fresh || atomic_compare_exchange_strong(entry, &id, fresh))
                return fresh;
        }
        if (tables->store[id] == depth &&
            memcmp(&tables->store[id + 1], frames, depth * sizeof *frames) == 0)
            return id;
    }
    return 0;
}

uint32_t call_stacks_intern(const struct walk *walk) {
    uint64_t frames[STACK_MAX_FRAMES];
    unsigned depth = 0;
    for (unsigned i = 0; i < walk->depth; i++) {
        if (!module_is_agent((unsigned)location_module(walk->locations[i])))
            frames[depth++] = walk->locations[i];
    }
    if (depth == 0)
        return 0;
    uint32_t id = find_or_add(frames, depth, store_used < CROWDED_WORDS);
    return id ? id : find_or_add(frames, MIN(depth, CROWDED_DEPTH), true);
}

const uint64_t *call_stacks_get(uint32_t id, unsigned *depth) {
    *depth = (unsigned)tables->store[id];
    return &tables->store[id + 1];
}
