#include "common/settings/keys.h"

#include "common/settings/placeholders.h"
#include "common/settings/sites.h"
#include "common/system/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A word, or a unit after a number. The first spelling of each value is the one printed. */
struct word {
    const char *name;
    uint64_t value;
};

enum kind { KIND_SWITCH, KIND_SOURCE, KIND_QUANTITY, KIND_TEXT, KIND_PATH, KIND_SITES, KIND_LIST };

struct key {
    const char *name;
    enum kind kind;
    size_t offset;
    const char *expected;
    const struct word *words, *units;
    uint64_t least, most;
};

static const struct word CHOICE_WORDS[] = {{"auto", CHOICE_AUTO},
                                           {"true", 1},
                                           {"false", 0},
                                           {"yes", 1},
                                           {"no", 0},
                                           {"on", 1},
                                           {"off", 0},
                                           {"1", 1},
                                           {"0", 0},
                                           {NULL, 0}};
#define SWITCH_WORDS (CHOICE_WORDS + 1)
static const struct word SOURCE_WORDS[] = {{"auto", SOURCE_AUTO}, {"clock", SOURCE_CLOCK},
                                           {"pebs", SOURCE_PEBS}, {"ibs", SOURCE_IBS},
                                           {"spe", SOURCE_SPE},   {NULL, 0}};
static const struct word AUTO[] = {{"auto", 0}, {NULL, 0}};
static const struct word ZERO[] = {{"0", 0}, {"none", 0}, {NULL, 0}};
static const struct word UNLIMITED[] = {{"unlimited", 0}, {"none", 0}, {"0", 0}, {NULL, 0}};
static const struct word LINE_SIZES[] = {{"64", LINE_SIZE}, {"128", LONGEST_LINE}, {NULL, 0}};
static const struct word NO_WORDS[] = {{NULL, 0}};

static const struct word CYCLES[] = {{"", 1}, {"cycles", 1}, {NULL, 0}};
static const struct word PERCENTS[] = {
    {"%", ONE_PERCENT}, {"", ONE_PERCENT}, {"percent", ONE_PERCENT}, {NULL, 0}};
static const struct word HERTZ[] = {{"", 1}, {"Hz", 1}, {"kHz", 1000}, {"k", 1000}, {NULL, 0}};
static const struct word TIMES[] = {{"s", SECOND},
                                    {"ms", MILLISECOND},
                                    {"", SECOND},
                                    {"sec", SECOND},
                                    {"seconds", SECOND},
                                    {"m", 60 * SECOND},
                                    {"min", 60 * SECOND},
                                    {"minutes", 60 * SECOND},
                                    {"h", 3600 * SECOND},
                                    {"hours", 3600 * SECOND},
                                    {NULL, 0}};
static const struct word SIZES[] = {
    {"M", MIB},  {"K", KIB},   {"", 1},         {"B", 1},         {"KB", KIB},       {"KiB", KIB},
    {"MB", MIB}, {"MiB", MIB}, {"G", KIB *MIB}, {"GB", KIB *MIB}, {"GiB", KIB *MIB}, {NULL, 0}};

#define AT(field) offsetof(struct settings, field)
#define SWITCH(field)                                                                              \
    { #field, KIND_SWITCH, AT(field), "true or false", SWITCH_WORDS, NULL, 0, 0 }
#define YEAR (SECOND * 3600 * 24 * 365)

static const struct key KEYS[] = {
    SWITCH(enabled),
    {"output", KIND_PATH, AT(output),
     "a path under 1024 bytes, with % only in %e, %p, %h, %r or %%", NULL, NULL, 0, 0},
    SWITCH(quiet),
    {"source", KIND_SOURCE, AT(source), "auto, clock, pebs, ibs or spe", SOURCE_WORDS, NULL, 0, 0},
    {"overhead", KIND_QUANTITY, AT(overhead), "a percentage from 0.2% to 10%", NO_WORDS, PERCENTS,
     ONE_PERCENT / 5, 10ULL * ONE_PERCENT},
    {"frequency", KIND_QUANTITY, AT(frequency), "auto, or a whole number of Hz from 1 to 10000",
     AUTO, HERTZ, 1, 10000},
    {"ldlat", KIND_QUANTITY, AT(ldlat), "a whole number of cycles from 3 to 2048", NO_WORDS, CYCLES,
     3, 2048},
    {"events", KIND_TEXT, AT(events), "a shorter list", NULL, NULL, 0, 0},
    {"branches", KIND_QUANTITY, AT(branches), "auto, true or false", CHOICE_WORDS, NULL, 0, 0},
    SWITCH(watchpoints),
    SWITCH(heap),
    {"line_size", KIND_QUANTITY, AT(line_size), "64 or 128", LINE_SIZES, NULL, 0, 0},
    {"delay", KIND_QUANTITY, AT(delay), "a time such as 500ms, 30s or 5min", ZERO, TIMES, 0, YEAR},
    {"duration", KIND_QUANTITY, AT(duration), "unlimited, or a time such as 500ms, 30s or 5min",
     UNLIMITED, TIMES, 0, YEAR},
    {"max_size", KIND_QUANTITY, AT(max_size), "a size from 64K to 64G, such as 500M", NO_WORDS,
     SIZES, 64 * KIB, 64 * KIB *MIB},
    {"isolate", KIND_SITES, AT(isolate), "all, or allocation sites such as app+0x1a2b", NULL, NULL,
     0, 0},
    {"suppress", KIND_LIST, AT(suppress), "a list under 1024 bytes", NULL, NULL, 0, 0},
};

void settings_init(struct settings *settings) {
    *settings = (struct settings){.enabled = true,
                                  .watchpoints = true,
                                  .heap = true,
                                  .overhead = ONE_PERCENT,
                                  .ldlat = 30,
                                  .branches = CHOICE_AUTO,
                                  .max_size = 256 * MIB,
                                  .line_size = LINE_SIZE};
}

const char *source_name(enum source source) {
    return SOURCE_WORDS[source].name;
}

const char *source_title(enum source source) {
    static const char *const titles[SOURCE_END] = {
        [SOURCE_PEBS] = "Intel PEBS", [SOURCE_IBS] = "AMD IBS", [SOURCE_SPE] = "Arm SPE"};
    return titles[source] ? titles[source] : "the clock";
}

size_t key_count(void) {
    return COUNT_OF(KEYS);
}

const struct key *key_at(size_t index) {
    return &KEYS[index];
}

size_t key_index(const struct key *key) {
    return (size_t)(key - KEYS);
}

const char *key_name(const struct key *key) {
    return key->name;
}

static bool same_name(const char *typed, const char *name) {
    for (; *typed && *name; typed++, name++) {
        if ((*typed == '-' || *typed == ' ' ? '_' : tolower((unsigned char)*typed)) != *name)
            return false;
    }
    return *typed == *name;
}

const struct key *key_find(const char *name, char *fault, size_t capacity) {
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        if (same_name(name, KEYS[i].name))
            return &KEYS[i];
    }
    snprintf(fault, capacity, "unknown key '%.60s'; the nearest valid key is '%s'", name,
             nearest_name(name, &KEYS[0].name, COUNT_OF(KEYS), sizeof KEYS[0]));
    return NULL;
}

static bool find_word(const struct word *words, const char *text, uint64_t *value) {
    for (; words->name; words++) {
        if (strcasecmp(words->name, text) == 0) {
            *value = words->value;
            return true;
        }
    }
    return false;
}

/* Digits, an optional fraction and a unit. "1.000" is refused, since half the world means 1000. */
static bool parse_quantity(const struct key *key, const char *text, uint64_t *value) {
    enum { MOST_DIGITS = 15 };
    size_t whole = strspn(text, "0123456789");
    size_t decimals = text[whole] == '.' ? strspn(text + whole + 1, "0123456789") : 0;
    if (whole + decimals == 0 || whole + decimals > MOST_DIGITS ||
        (decimals == 3 && whole > 0 && text[0] != '0'))
        return false;
    unsigned __int128 number = 0, divisor = 1;
    const char *end = text + whole + (decimals ? decimals + 1 : 0);
    for (const char *at = text; at < end; at++) {
        if (*at != '.')
            number = number * 10 + (unsigned)(*at - '0');
        if (at > text + whole)
            divisor *= 10;
    }
    uint64_t unit;
    if (!find_word(key->units, end + strspn(end, " \t"), &unit))
        return false;
    number *= unit;
    if (number / divisor < key->least || number / divisor > key->most ||
        (unit == 1 && number % divisor != 0))
        return false;
    *value = (uint64_t)(number / divisor);
    return true;
}

static bool is_valid_text(const struct key *key, const char *value) {
    return strlen(value) < SETTING_TEXT_SIZE &&
           (key->kind != KIND_PATH || placeholders_are_valid(value)) &&
           (key->kind != KIND_SITES || sites_are_valid(value));
}

bool key_accumulates(const struct key *key) {
    return key->kind == KIND_LIST;
}

static bool append(char list[SETTING_TEXT_SIZE], const char *value) {
    size_t length = strlen(list);
    if (length + strlen(", ") + strlen(value) >= SETTING_TEXT_SIZE)
        return false;
    snprintf(list + length, SETTING_TEXT_SIZE - length, "%s%s", length && *value ? ", " : "",
             value);
    return true;
}

bool key_set(const struct key *key, const char *value, struct settings *settings, char *fault,
             size_t capacity) {
    void *field = (char *)settings + key->offset;
    uint64_t number = 0;
    bool valid = key->kind == KIND_LIST   ? append(field, value)
                 : key->kind >= KIND_TEXT ? is_valid_text(key, value)
                                          : find_word(key->words, value, &number) ||
                                                (key->units && parse_quantity(key, value, &number));
    if (!valid) {
        snprintf(fault, capacity, "bad value '%.60s' for '%s'; expected %s", value, key->name,
                 key->expected);
        return false;
    }
    switch (key->kind) {
    case KIND_SWITCH:
        *(bool *)field = number;
        break;
    case KIND_SOURCE:
        *(enum source *)field = (enum source)number;
        break;
    case KIND_QUANTITY:
        *(uint64_t *)field = number;
        break;
    case KIND_LIST:
        break;
    default:
        memcpy(field, value, strlen(value) + 1);
    }
    return true;
}

static void format_number(const struct key *key, uint64_t number, char *text, size_t capacity) {
    for (const struct word *word = key->words; word->name; word++) {
        if (word->value == number) {
            snprintf(text, capacity, "%s", word->name);
            return;
        }
    }
    for (const struct word *unit = key->units; unit && unit->name; unit++) {
        if (number % unit->value == 0) {
            snprintf(text, capacity, "%" PRIu64 "%s", number / unit->value, unit->name);
            return;
        }
    }
    /* Only times and percentages have fractions, and their first units are powers of ten. */
    uint64_t unit = key->units == PERCENTS ? ONE_PERCENT : SECOND, fraction = number % unit;
    int digits = snprintf(NULL, 0, "%" PRIu64, unit - 1);
    for (; fraction % 10 == 0 && digits > 1; digits--)
        fraction /= 10;
    /* Three decimals would read as thousands. */
    snprintf(text, capacity, "%" PRIu64 ".%0*" PRIu64 "%s%s", number / unit, digits, fraction,
             digits == 3 ? "0" : "", key->units == PERCENTS ? "%" : "s");
}

void key_format(const struct key *key, const struct settings *settings, char *text,
                size_t capacity) {
    const void *field = (const char *)settings + key->offset;
    if (key->kind >= KIND_TEXT) {
        const char *quote = !strpbrk(field, " \t#;'\"") ? "" : strchr(field, '"') ? "'" : "\"";
        snprintf(text, capacity, "%s%s%s", quote, (const char *)field, quote);
        return;
    }
    uint64_t number = key->kind == KIND_SWITCH   ? *(const bool *)field
                      : key->kind == KIND_SOURCE ? *(const enum source *)field
                                                 : *(const uint64_t *)field;
    format_number(key, number, text, capacity);
}
