#include "agent/unwind/frame_rule.h"

#include "agent/base/pages.h"
#include "agent/unwind/imports.h"
#include "agent/unwind/private_library.h"
#include "agent/unwind/sign_marks.h"
#include "common/arch/arch.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>

/* Tags lie above any real address. Reading from a tagged address adds TAG_LOADED to it. */
#define TAG_STACK (UINT64_C(0x10) << 56 | UINT64_C(1) << 40)
#define TAG_FRAME (UINT64_C(0x20) << 56 | UINT64_C(1) << 40)
#define TAG_LINK (UINT64_C(0x30) << 56 | UINT64_C(1) << 40)
#define TAG_OTHER (UINT64_C(0x40) << 56 | UINT64_C(1) << 40)
#define TAG_LOADED (UINT64_C(1) << 56)

#define STACK_SIZE (128 * KIB)
#define CACHED_BYTES 512

#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)

static struct {
    __typeof__(&unw_create_addr_space) create_addr_space;
    __typeof__(&unw_init_remote) init_remote;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    int (*search_unwind_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *,
                               int, void *);
    unw_addr_space_t space;
    char *stack; /* libunwind needs more than a host thread or coroutine may have left */
} libunwind;

struct query {
    const struct unwind_tables *tables;
    uint64_t pc;
    bool wants_rule, found, unreadable;
    unw_proc_info_t function;
    struct frame_rule rule;
};

static struct {
    uint64_t address;
    uint8_t bytes[CACHED_BYTES];
} cache[4];
static struct sign_marks sign_marks;

static int read_word(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                     void *context) {
    (void)space;
    const struct unwind_tables *tables = ((struct query *)context)->tables;
    if (write)
        return -UNW_EREADONLYREG;
    if (address >= TAG_LOADED) {
        *value = address + TAG_LOADED;
    } else if (address < tables->start || address >= tables->end || address % sizeof *value) {
        *value = 0; /* such as a personality routine elsewhere, which is of no use here */
    } else if (!tables->may_vanish) {
        *value = *(const unw_word_t *)address;
    } else {
        uint64_t block = address / CACHED_BYTES;
        __typeof__(&cache[0]) entry = &cache[block % COUNT_OF(cache)];
        if (entry->address != block * CACHED_BYTES &&
            host_read(block * CACHED_BYTES, entry->bytes, CACHED_BYTES) != CACHED_BYTES)
            return -UNW_EINVAL;
        entry->address = block * CACHED_BYTES;
        memcpy(value, entry->bytes + address % CACHED_BYTES, sizeof *value);
    }
    *value = sign_marks_hide(&sign_marks, address, *value);
    return 0;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write,
                         void *context) {
    (void)space;
    if (write)
        return -UNW_EREADONLYREG;
    *value = number == ARCH_PC_REGISTER      ? ((struct query *)context)->pc
             : number == ARCH_STACK_REGISTER ? TAG_STACK
             : number == ARCH_FRAME_REGISTER ? TAG_FRAME
             : number == ARCH_LINK_REGISTER  ? TAG_LINK
                                             : TAG_OTHER;
    return 0;
}

static bool read_half_word(struct query *query, uint64_t address, uint32_t *value) {
    unw_word_t word;
    if (read_word(NULL, address - address % sizeof word, &word, 0, query) != 0)
        return false;
    memcpy(value, (char *)&word + address % sizeof word, sizeof *value);
    return true;
}

static bool read_byte(void *query, uint64_t address, uint8_t *byte) {
    unw_word_t word;
    if (read_word(NULL, address - address % sizeof word, &word, 0, query) != 0)
        return false;
    *byte = (uint8_t)(word >> address % sizeof word * 8);
    return true;
}

/* libunwind's record of a function is private, but has always begun with these addresses. */
static void find_sign_marks(struct query *query, const unw_proc_info_t *function) {
    const struct {
        unw_word_t common_start, common_end, start, end;
    } *instructions = function->unwind_info;
    query->unreadable |= !instructions || instructions->start < query->tables->start ||
                         instructions->end > query->tables->end ||
                         !sign_marks_find(&sign_marks, (struct table_reader){read_byte, query},
                                          instructions->start, instructions->end);
}

static int find_function(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *function,
                         int need_unwind_info, void *context) {
    /* Version 1, a 32-bit pointer and count, and a table of 32-bit offsets: what linkers write. */
    enum { USUAL_ENCODING = 0x3b031b01, COUNT_OFFSET = 8, TABLE_OFFSET = 12, ENTRY_SIZE = 8 };
    struct query *query = context;
    uint64_t header = query->tables->eh_frame_header;
    uint32_t encoding, count;
    if (!header || header % sizeof encoding || !read_half_word(query, header, &encoding) ||
        encoding != USUAL_ENCODING || !read_half_word(query, header + COUNT_OFFSET, &count))
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = query->tables->start,
        .end_ip = query->tables->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = header,
                  .table_data = header + TABLE_OFFSET,
                  .table_len = (uint64_t)count * ENTRY_SIZE / sizeof(unw_word_t)}};
    sign_marks.count = 0;
    int error =
        libunwind.search_unwind_table(space, pc, &table, function, need_unwind_info, context);
    if (ARCH_SIGNS_RETURN_ADDRESSES && !error && need_unwind_info)
        find_sign_marks(query, function);
    return error;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *function, void *context) {
    (void)space, (void)function, (void)context;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libunwind fixes the signature. */
static int no_dynamic_info(unw_addr_space_t space, unw_word_t *list, void *context) {
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static bool is_near(uint64_t value, uint64_t origin, unsigned bits) {
    return value - origin + (1ULL << (bits - 1)) < 1ULL << bits;
}

static bool is_slot(uint64_t loaded, uint64_t caller_stack, int64_t *slot) {
    int64_t distance = (int64_t)(loaded - TAG_LOADED - caller_stack);
    *slot = distance / (int64_t)WORD_SIZE;
    return is_near(loaded - TAG_LOADED, caller_stack, 14) && distance % (int64_t)WORD_SIZE == 0;
}

static struct frame_rule rule_from_tags(uint64_t pc, uint64_t stack, uint64_t frame) {
    static const uint64_t origins[] = {[BASE_STACK] = TAG_STACK,
                                       [BASE_FRAME] = TAG_FRAME,
                                       [BASE_REALIGNED] = TAG_FRAME + TAG_LOADED};
    int64_t return_slot = 0, frame_slot = 0;
    for (unsigned base = BASE_STACK; base <= BASE_REALIGNED; base++) {
        bool frame_known = base == BASE_REALIGNED
                               ? frame == TAG_FRAME + TAG_LOADED
                               : frame == TAG_FRAME || is_slot(frame, stack, &frame_slot);
        if (is_near(stack, origins[base], 26) &&
            (pc == TAG_LINK || is_slot(pc, stack, &return_slot)) && frame_known)
            return (struct frame_rule){(int32_t)(stack - origins[base]), base, return_slot,
                                       frame_slot, 0};
    }
    return (struct frame_rule){0};
}

static void answer(void *context) {
    struct query *query = context;
    unw_cursor_t cursor;
    unw_word_t pc, stack, frame;
    for (size_t i = 0; i < COUNT_OF(cache); i++)
        cache[i].address = 0;
    sign_marks.count = 0;
    /* Without this check, unw_step() would guess at frame pointers. */
    query->found = find_function(libunwind.space, query->pc, &query->function, 0, query) == 0;
    if (query->found && query->wants_rule &&
        libunwind.init_remote(&cursor, libunwind.space, query) == 0 &&
        libunwind.step(&cursor) > 0 && !query->unreadable &&
        libunwind.get_reg(&cursor, UNW_REG_IP, &pc) == 0 &&
        libunwind.get_reg(&cursor, UNW_REG_SP, &stack) == 0 &&
        libunwind.get_reg(&cursor, ARCH_FRAME_REGISTER, &frame) == 0)
        query->rule = rule_from_tags(pc, stack, frame);
}

static void ask(struct query *query) {
    if (libunwind.space)
        call_on_stack(answer, query, libunwind.stack + STACK_SIZE);
}

struct frame_rule unwinder_rule(const struct unwind_tables *tables, uint64_t pc) {
    struct query query = {.tables = tables, .pc = pc, .wants_rule = true};
    ask(&query);
    return query.rule;
}

bool unwinder_function(const struct unwind_tables *tables, uint64_t pc, uint64_t *start,
                       uint64_t *end) {
    struct query query = {.tables = tables, .pc = pc};
    ask(&query);
    *start = query.function.start_ip;
    *end = query.function.end_ip;
    return query.found;
}

bool unwinder_load(void) {
    struct private_library library;
    if (!private_library_load(&library, LIBUNWIND_PATH, unwinder_import))
        return false;
    libunwind.create_addr_space = private_library_find(&library, SYMBOL(unw_create_addr_space));
    libunwind.init_remote = private_library_find(&library, SYMBOL(unw_init_remote));
    libunwind.step = private_library_find(&library, SYMBOL(unw_step));
    libunwind.get_reg = private_library_find(&library, SYMBOL(unw_get_reg));
    libunwind.search_unwind_table =
        private_library_find(&library, SYMBOL(UNW_OBJ(dwarf_search_unwind_table)));
    int (*set_caching_policy)(unw_addr_space_t, unw_caching_policy_t) =
        private_library_find(&library, SYMBOL(unw_set_caching_policy));
    libunwind.stack = pages_map(STACK_SIZE);
    if (!libunwind.create_addr_space || !libunwind.init_remote || !libunwind.step ||
        !libunwind.get_reg || !libunwind.search_unwind_table || !set_caching_policy ||
        !libunwind.stack)
        return false;
    unw_accessors_t accessors = {.find_proc_info = find_function,
                                 .put_unwind_info = put_unwind_info,
                                 .get_dyn_info_list_addr = no_dynamic_info,
                                 .access_mem = read_word,
                                 .access_reg = read_register};
    libunwind.space = libunwind.create_addr_space(&accessors, 0);
    /* Its cache would outlive the libraries that the host unloads. */
    return libunwind.space && set_caching_policy(libunwind.space, UNW_CACHE_NONE) == 0;
}
