/* Appends padded text and numbers. printf() would take most of the time of `linesman script`. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

#define SPARE_BYTES 32

/* Lengthens the text, and returns where the new bytes go. SPARE_BYTES bytes can be written there
 * in any case. It is g_string_set_size() without the call, and leaves no NUL at the end. */
static inline char *put_room(GString *out, size_t size) {
    size_t start = out->len;
    if (G_UNLIKELY(start + size + SPARE_BYTES >= out->allocated_len))
        g_string_set_size(out, start + size + SPARE_BYTES);
    out->len = start + size;
    return out->str + start;
}

static inline void put_bytes(GString *out, const char *bytes, size_t size) {
    memcpy(put_room(out, size), bytes, size);
}

static inline void put_text(GString *out, const char *text) {
    put_bytes(out, text, strlen(text));
}

/* Filling a fixed length takes an instruction or two, and any other a call. */
static inline char *put_filled(GString *out, char fill, size_t size) {
    char *start = put_room(out, size);
    return size <= SPARE_BYTES ? memset(start, fill, SPARE_BYTES) : memset(start, fill, size);
}

static inline void put_padding(GString *out, char fill, size_t used, size_t width) {
    if (used < width)
        put_filled(out, fill, width - used);
}

/* These align to the right. */

static inline void put_aligned(GString *out, const char *text, size_t width) {
    size_t length = strlen(text);
    put_padding(out, ' ', length, width);
    put_bytes(out, text, length);
}

/* Two digits at a time, which halves the divisions. */
static inline void put_number(GString *out, uint64_t number, size_t width, char fill) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    size_t digits = 1;
    for (uint64_t power = 10; digits < 20 && number >= power; power *= 10)
        digits++;
    size_t length = MAX(width, digits);
    char *at = put_filled(out, fill, length) + length;
    for (; digits >= 2; digits -= 2, number /= 100)
        memcpy(at -= 2, &pairs[number % 100 * 2], 2);
    if (digits)
        at[-1] = (char)('0' + number);
}

static inline void put_decimal(GString *out, uint64_t number, size_t width) {
    put_number(out, number, width, ' ');
}

static inline void put_hexadecimal(GString *out, uint64_t number, size_t width) {
    size_t digits = (size_t)(67 - __builtin_clzll(number | 1)) / 4, length = MAX(width, digits);
    for (char *at = put_filled(out, ' ', length) + length; digits--; number /= 16)
        *--at = "0123456789abcdef"[number % 16];
}

static inline void put_real(GString *out, double value, unsigned decimals, size_t width) {
    uint64_t one = 1;
    for (unsigned i = 0; i < decimals; i++)
        one *= 10;
    double rounded = value * (double)one + 0.5;
    if (value < 0 || rounded > 1e18) {
        g_string_append_printf(out, "%*.*f", (int)width, (int)decimals, value);
        return;
    }
    put_decimal(out, (uint64_t)rounded / one, width - MIN(width, decimals + (decimals > 0)));
    if (decimals) {
        put_text(out, ".");
        put_number(out, (uint64_t)rounded % one, decimals, '0');
    }
}
