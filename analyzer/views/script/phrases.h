/* Remembers recent parts of lines, such as "55d0c0de main+0x1e (/bin/app)". Most samples repeat an
 * earlier one's thread and code, and copying the text is several times as fast as making it. */
#pragma once

#include "analyzer/views/script/columns.h"

#define PHRASE_BITS 12

/* All that the text depends on. It must not be all zeroes. */
struct phrase_key {
    uint64_t first, second, third;
};

struct phrase {
    struct phrase_key key;
    size_t length;
    char text[224];
};

struct phrases {
    struct phrase recent[1 << PHRASE_BITS];
    struct phrase_key wanted;
    size_t start;
};

static inline struct phrase *phrase_for(struct phrases *phrases, struct phrase_key key) {
    return &phrases->recent[hash_bits(hash_combine(key.first, key.second << 16) + key.third,
                                      PHRASE_BITS)];
}

/* Appends the phrase if it is known. If not, append it and then call phrase_remember(). */
static inline bool phrase_recall(struct phrases *phrases, struct phrase_key key, GString *out) {
    const struct phrase *phrase = phrase_for(phrases, key);
    if (phrase->key.first == key.first && phrase->key.second == key.second &&
        phrase->key.third == key.third) {
        put_bytes(out, phrase->text, phrase->length);
        return true;
    }
    phrases->wanted = key;
    phrases->start = out->len;
    return false;
}

static inline void phrase_remember(struct phrases *phrases, const GString *out) {
    struct phrase *phrase = phrase_for(phrases, phrases->wanted);
    if (out->len - phrases->start > sizeof phrase->text)
        return;
    phrase->key = phrases->wanted;
    phrase->length = out->len - phrases->start;
    memcpy(phrase->text, out->str + phrases->start, phrase->length);
}
