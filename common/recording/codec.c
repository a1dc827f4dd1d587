#include "common/recording/codec.h"

#define VARINT_MAX_SIZE 10

struct layout {
    uint8_t numbers, strings;
};

#define NUMBERS_ONLY(type)                                                                         \
    { sizeof(struct type) / sizeof(uint64_t), 0 }
#define STRINGS_FROM(type, first)                                                                  \
    {                                                                                              \
        offsetof(struct type, first) / sizeof(uint64_t),                                           \
            (sizeof(struct type) - offsetof(struct type, first)) / sizeof(struct bytes)            \
    }
#define SAMPLE_FIELD(name) (offsetof(struct sample_record, name) / sizeof(uint64_t))

static const struct layout LAYOUTS[RECORD_TYPE_END] = {
    [RECORD_FRAME] = NUMBERS_ONLY(frame_record),
    [RECORD_MANIFEST] = STRINGS_FROM(manifest_record, program),
    [RECORD_PROBLEM] = STRINGS_FROM(problem_record, explanation),
    [RECORD_PROCESS] = STRINGS_FROM(process_record, executable),
    [RECORD_STATUS] = NUMBERS_ONLY(status_record),
    [RECORD_THREAD] = STRINGS_FROM(thread_record, name),
    [RECORD_MODULE] = STRINGS_FROM(module_record, build_id),
    [RECORD_STACK] = STRINGS_FROM(stack_record, frames),
    [RECORD_OBJECT] = STRINGS_FROM(object_record, path),
    [RECORD_SAMPLE] = STRINGS_FROM(sample_record, branches),
    [RECORD_WATCH] = NUMBERS_ONLY(watch_record),
    [RECORD_COSTS] = NUMBERS_ONLY(costs_record),
    [RECORD_SOURCE] = STRINGS_FROM(source_record, reason),
    [RECORD_COUNTER] = STRINGS_FROM(counter_record, name),
    [RECORD_CPU] = NUMBERS_ONLY(cpu_record),
    [RECORD_BUSY_SITE] = NUMBERS_ONLY(busy_site_record),
};

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static bool take_varint(struct cursor *cursor, uint64_t *value) {
    *value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static uint64_t zigzag(uint64_t difference) {
    return difference << 1 ^ (0 - (difference >> 63));
}

static uint64_t unzigzag(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

/* Where the latest value of a field is kept, or NULL if it is stored as it is. An access lies near
 * the sample's own location, and a watched word near its address. */
static inline uint64_t *base_of(struct cursor *cursor, uint64_t type, uint64_t field) {
    if (type != RECORD_SAMPLE)
        return type == RECORD_WATCH ? &cursor->watch[field] : NULL;
    return &cursor->sample[field == SAMPLE_FIELD(instruction) ? SAMPLE_FIELD(location)
                           : field == SAMPLE_FIELD(word)      ? SAMPLE_FIELD(address)
                                                              : field];
}

/* 0 stays 0, and the differences that come before its own move up to make room. */
static inline uint64_t to_difference(uint64_t value, uint64_t *base) {
    if (!value || !base)
        return value;
    uint64_t code = zigzag(value - *base);
    code += code < zigzag(0 - *base);
    *base = value;
    return code;
}

static inline uint64_t from_difference(uint64_t code, uint64_t *base) {
    return code && base ? *base += unzigzag(code - (code <= zigzag(0 - *base))) : code;
}

/* The next clock sample is due one period later. */
static void expect_next(struct cursor *cursor, uint64_t type, const struct record *record) {
    if (type == RECORD_SAMPLE && record->sample.origin == ORIGIN_CLOCK)
        cursor->sample[SAMPLE_FIELD(time)] += record->sample.weight;
}

bool record_encode(struct cursor *cursor, const struct record *record) {
    const struct layout *layout = &LAYOUTS[record->type];
    const uint64_t *numbers = (const void *)&record->frame;
    const struct bytes *strings = (const void *)(numbers + layout->numbers);

    /* Trailing zeros are left out, which is most of a sample that has no access. */
    unsigned count = layout->numbers;
    while (count && numbers[count - 1] == 0)
        count--;

    unsigned string_count = layout->strings;
    while (string_count && !strings[string_count - 1].size)
        string_count--;
    uint64_t most = (uint64_t)(3 + count + string_count) * VARINT_MAX_SIZE;
    for (unsigned i = 0; i < string_count; i++)
        most += strings[i].size;
    if (most > (uint64_t)(cursor->end - cursor->at))
        return false;

    uint8_t *at = put_varint(cursor->at, record->type);
    at = put_varint(at, count);
    at = put_varint(at, string_count);
    for (unsigned i = 0; i < count; i++)
        at = put_varint(at, to_difference(numbers[i], base_of(cursor, record->type, i)));
    for (unsigned i = 0; i < string_count; i++) {
        at = put_varint(at, strings[i].size);
        if (strings[i].size)
            at = mempcpy(at, strings[i].data, strings[i].size);
    }
    cursor->at = at;
    expect_next(cursor, record->type, record);

    return true;
}

/* Reads all the fields that the writer stored, and keeps those that the layout knows. */
static bool take_fields(struct cursor *cursor, uint64_t type, struct record *record) {
    const struct layout *layout = &LAYOUTS[type];
    uint64_t *numbers = (void *)&record->frame;
    struct bytes *strings = (void *)(numbers + layout->numbers);
    uint64_t number_count, string_count, value;
    if (!take_varint(cursor, &number_count) || !take_varint(cursor, &string_count))
        return false;
    for (uint64_t i = 0; i < number_count; i++) {
        if (!take_varint(cursor, &value))
            return false;
        if (i < layout->numbers)
            numbers[i] = from_difference(value, base_of(cursor, type, i));
    }
    for (uint64_t i = 0; i < string_count; i++) {
        if (!take_varint(cursor, &value) || value > (uint64_t)(cursor->end - cursor->at))
            return false;
        if (i < layout->strings)
            strings[i] = (struct bytes){cursor->at, value};
        cursor->at += value;
    }
    expect_next(cursor, type, record);

    return true;
}

enum decode_result record_decode(struct cursor *cursor, struct record *record) {
    while (cursor->at < cursor->end) {
        uint64_t type;
        if (!take_varint(cursor, &type) || type == 0)
            return DECODE_MALFORMED;
        bool known = type < RECORD_TYPE_END;
        memset(record, 0, sizeof *record);
        if (!take_fields(cursor, known ? type : 0, record))
            return DECODE_MALFORMED;
        if (known) {
            record->type = (enum record_type)type;
            return DECODE_RECORD;
        }
    }
    return DECODE_END;
}
