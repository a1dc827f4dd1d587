/* Loads, stores and atomics. */
#include "common/arch/aarch64/encoding.h"

#include "linesman/format.h"

#define UPDATE (ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC)
#define LONGEST_EXCLUSIVE_SEQUENCE 8
#define SHORTEST_VECTOR 16

/* As both pairs and single registers encode it. */
enum indexing { POST_INDEXED = 1, PRE_INDEXED = 3 };

static void set_operand(struct instruction *instruction, struct address_form address, unsigned size,
                        unsigned flags) {
    instruction->operand_count = 1;
    instruction->operands[0] =
        (struct memory_operand){address, (uint16_t)size, (uint8_t)flags, false};
    instruction->atomic = flags & ACCESS_ATOMIC;
}

static void set_operand_at_base(uint32_t word, struct instruction *instruction, unsigned size,
                                unsigned flags) {
    set_operand(instruction, offset_from(register_or_stack(word, 5), 0), size, flags);
}

static void writes(struct instruction *instruction, uint32_t word, unsigned low) {
    instruction->written |= register_bit(register_or_zero(word, low));
}

static void moves_whole_register(uint32_t word, struct instruction *instruction, bool load) {
    if (register_or_zero(word, 0) != NO_REGISTER)
        instruction->move = (struct move){load ? MOVE_LOAD : MOVE_STORE, register_or_zero(word, 0),
                                          instruction->operands[0].address};
}

/* The base's step becomes the instruction's move, so that it can be undone. */
static void write_back(struct instruction *instruction, struct address_form new_base) {
    bool also_loaded = instruction->written & register_bit(new_base.base);
    instruction->move =
        (struct move){also_loaded ? MOVE_NONE : MOVE_VALUE, new_base.base, new_base};
    instruction->written |= register_bit(new_base.base);
}

static void apply_indexing(struct instruction *instruction, unsigned indexing) {
    struct address_form *address = &instruction->operands[0].address;
    if (indexing == POST_INDEXED || indexing == PRE_INDEXED)
        write_back(instruction, *address);
    if (indexing == POST_INDEXED)
        address->displacement = 0;
}

static unsigned single_size_log(uint32_t word) {
    return flag(word, 26) && flag(word, 23) ? 4 : field(word, 31, 30);
}

static void single(uint32_t word, struct address_form address, struct instruction *instruction) {
    bool vector = flag(word, 26), load = vector ? flag(word, 22) : field(word, 23, 22);
    unsigned size = 1U << single_size_log(word);
    bool prefetch = !vector && size == WORD_SIZE && flag(word, 23);
    if (prefetch)
        return;
    set_operand(instruction, address, size, load ? ACCESS_READ : ACCESS_WRITE);
    if (!vector && load)
        writes(instruction, word, 0);
    if (!vector && size == WORD_SIZE)
        moves_whole_register(word, instruction, load);
}

static void scaled_offset(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    single(word,
           offset_from(register_or_stack(word, 5), field(word, 21, 10) << single_size_log(word)),
           instruction);
}

static void unscaled_offset(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    single(word, offset_from(register_or_stack(word, 5), signed_field(word, 20, 12)), instruction);
    if (instruction->operand_count)
        apply_indexing(instruction, field(word, 11, 10));
}

static void register_offset(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    single(word, extended_sum(word, flag(word, 12) ? single_size_log(word) : 0), instruction);
}

static void literal(const struct encoded *encoded, struct instruction *instruction) {
    enum { SIGNED_WORD = 2, PREFETCH = 3 };
    uint32_t word = encoded->word, kind = field(word, 31, 30);
    bool vector = flag(word, 26);
    if (kind == PREFETCH)
        return;
    uint64_t address = encoded->address + (uint64_t)signed_field(word, 23, 5) * INSTRUCTION_SIZE;
    set_operand(instruction, offset_from(NO_REGISTER, (int64_t)address),
                !vector && kind == SIGNED_WORD ? 4 : 4U << kind, ACCESS_READ);
    if (!vector)
        writes(instruction, word, 0);
}

static void pair(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word, kind = field(word, 31, 30);
    bool vector = flag(word, 26), load = flag(word, 22), with_tag = !vector && !load && kind == 1;
    unsigned each = with_tag ? WORD_SIZE : 4U << (vector ? kind : kind / 2);
    int64_t offset = signed_field(word, 21, 15) * (with_tag ? 2 * each : each);
    set_operand(instruction, offset_from(register_or_stack(word, 5), offset), 2 * each,
                load ? ACCESS_READ : ACCESS_WRITE);
    if (load && !vector) {
        writes(instruction, word, 0);
        writes(instruction, word, 10);
        if (each == WORD_SIZE)
            moves_whole_register(word, instruction, true);
    }
    apply_indexing(instruction, field(word, 24, 23));
}

static bool is_exclusive(uint32_t word) {
    return (word & 0x3f800000) == 0x08000000 && (flag(word, 31) || !flag(word, 21));
}

/* The load stands for its whole sequence, because a trap on it makes the store fail, and a store
 * that fails need not trip a watchpoint. To store a value that was at hand is an exchange. */
static unsigned exclusive_load_flags(const struct encoded *load) {
    uint32_t computed = register_bit(register_or_zero(load->word, 0));
    size_t count = MIN(load->rest_size / INSTRUCTION_SIZE, LONGEST_EXCLUSIVE_SEQUENCE);
    for (const uint8_t *code = load->rest; count--; code += INSTRUCTION_SIZE) {
        uint32_t word = word_from(code);
        if (is_exclusive(word) && !flag(word, 22))
            return UPDATE |
                   (computed & register_bit(register_or_zero(word, 0)) ? 0 : ACCESS_EXCHANGE);
        struct instruction between;
        if (is_exclusive(word) ||
            !aarch64_architecture.decode(code, INSTRUCTION_SIZE, 0, &between) ||
            between.flow > FLOW_BRANCH)
            break;
        computed |= between.written;
    }
    return ACCESS_READ;
}

static void exclusive(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    bool load = flag(word, 22), is_pair = flag(word, 21);
    set_operand_at_base(word, instruction, (is_pair ? 2U : 1U) << field(word, 31, 30),
                        load ? exclusive_load_flags(encoded) : ACCESS_WRITE | ACCESS_ATOMIC);
    writes(instruction, word, load ? 0 : 16);
    if (load && is_pair)
        writes(instruction, word, 10);
}

static void at_base(uint32_t word, bool load, struct instruction *instruction) {
    unsigned size = 1U << field(word, 31, 30);
    set_operand_at_base(word, instruction, size, load ? ACCESS_READ : ACCESS_WRITE);
    if (load)
        writes(instruction, word, 0);
    if (size == WORD_SIZE)
        moves_whole_register(word, instruction, load);
}

static void ordered(const struct encoded *encoded, struct instruction *instruction) {
    at_base(encoded->word, flag(encoded->word, 22), instruction);
}

static void weakly_ordered_load(const struct encoded *encoded, struct instruction *instruction) {
    at_base(encoded->word, true, instruction);
}

static void compare_and_swap(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    bool is_pair = !flag(word, 23);
    set_operand_at_base(word, instruction, (is_pair ? 8U : 1U) << field(word, 31, 30),
                        UPDATE | ACCESS_EXCHANGE);
    writes(instruction, word, 16);
    if (is_pair)
        writes(instruction, word | 1U << 16, 16);
}

static void atomic_operation(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    set_operand_at_base(word, instruction, 1U << field(word, 31, 30),
                        UPDATE | (flag(word, 15) ? ACCESS_EXCHANGE : 0));
    writes(instruction, word, 0);
}

static void structures(uint32_t word, unsigned size, struct instruction *instruction) {
    if (size)
        set_operand_at_base(word, instruction, size, flag(word, 22) ? ACCESS_READ : ACCESS_WRITE);
    uint8_t step = register_or_zero(word, 16);
    if (flag(word, 23))
        write_back(instruction,
                   (struct address_form){step == NO_REGISTER ? size : 0, register_or_stack(word, 5),
                                         step, 1, INDEX_WHOLE});
}

static void whole_structures(const struct encoded *encoded, struct instruction *instruction) {
    static const uint8_t registers[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    uint32_t word = encoded->word;
    structures(word, registers[field(word, 15, 12)] * (flag(word, 30) ? 16U : 8U), instruction);
}

static void one_structure(const struct encoded *encoded, struct instruction *instruction) {
    enum { WORD_OR_DOUBLE = 2, REPLICATED = 3 };
    uint32_t word = encoded->word, kind = field(word, 15, 14);
    unsigned elements = 1 + 2U * flag(word, 13) + flag(word, 21);
    unsigned size_log = kind == REPLICATED       ? field(word, 11, 10)
                        : kind == WORD_OR_DOUBLE ? kind + flag(word, 10)
                                                 : kind;
    structures(word, elements << size_log, instruction);
}

/* SVE. Neither the vector's length nor the predicate is sampled, so only the start is known, and
 * only where no multiple of that length is added to it. */
static void contiguous_vector(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word, in_memory = field(word, 24, 23);
    if (in_memory != field(word, 22, 21))
        return;
    struct address_form address = offset_from(register_or_stack(word, 5), 0);
    if (!flag(word, 15)) {
        address.index = register_or_zero(word, 16);
        address.scale = (uint8_t)(1U << in_memory);
    }
    set_operand(instruction, address, SHORTEST_VECTOR,
                (flag(word, 30) ? ACCESS_WRITE : ACCESS_READ) | ACCESS_IMPRECISE);
}

/* Tags, block copies, authenticated loads and whatever is newer than this table. */
static void unknown_transfer(const struct encoded *encoded, struct instruction *instruction) {
    uint32_t word = encoded->word;
    bool of_64_bytes = (word & 0xfffffc00) == 0xf83fd000;
    instruction->written = of_64_bytes ? UINT32_MAX : register_bit(register_or_stack(word, 5));
    writes(instruction, word, 0);
    writes(instruction, word, 16);
}

/* The first that fits applies. */
static const struct instruction_class CLASSES[] = {
    {0x3b000000, 0x39000000, scaled_offset},       /* ldr, str */
    {0x3a000000, 0x28000000, pair},                /* ldp, stp */
    {0x3b200000, 0x38000000, unscaled_offset},     /* ldur, and ldr with write-back */
    {0x3b200c00, 0x38200800, register_offset},     /* ldr, str */
    {0x3b000000, 0x18000000, literal},             /* ldr */
    {0x3f200c00, 0x19000000, unscaled_offset},     /* ldapur, stlur */
    {0x3f208c00, 0x38200000, atomic_operation},    /* ldadd and its kin */
    {0x3f20fc00, 0x38208000, atomic_operation},    /* swp */
    {0x3fe0fc00, 0x38a0c000, weakly_ordered_load}, /* ldapr */
    {0x3fa00000, 0x08a00000, compare_and_swap},    /* cas */
    {0xbfa00000, 0x08200000, compare_and_swap},    /* casp */
    {0x3fa00000, 0x08800000, ordered},             /* ldar, stlr */
    {0x3f800000, 0x08000000, exclusive},           /* ldxr, stxr, ldxp, stxp */
    {0xbf000000, 0x0c000000, whole_structures},    /* ld1 to st4 */
    {0xbf000000, 0x0d000000, one_structure},       /* the same for one lane, and ld1r */
    {0xbe00e000, 0xa4004000, contiguous_vector},   /* ld1b, st1b and so on, with an index */
    {0xfe1fe000, 0xa400a000, contiguous_vector},   /* ld1b with no offset */
    {0xfe1fe000, 0xe400e000, contiguous_vector},   /* st1b with no offset */
    {0x0a000000, 0x08000000, unknown_transfer},
};

bool aarch64_describe_memory(const struct encoded *encoded, struct instruction *instruction) {
    return describe_by_class(CLASSES, COUNT_OF(CLASSES), encoded, instruction);
}
