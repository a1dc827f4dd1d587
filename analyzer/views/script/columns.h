/* Appends padded text and numbers. printf() would take most of the time of `linesman script`. */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

/* g_string_append_len(), without its checks for overlap. */
static inline void put_bytes(GString *out, const char *bytes, size_t size) {
    if (out->len + size >= out->allocated_len) {
        g_string_append_len(out, bytes, (gssize)size);
        return;
    }
    memcpy(out->str + out->len, bytes, size);
    out->str[out->len += size] = '\0';
}

static inline void put_text(GString *out, const char *text) {
    put_bytes(out, text, strlen(text));
}

static inline void put_padding(GString *out, char fill, size_t used, size_t width) {
    if (used >= width)
        return;
    g_string_set_size(out, out->len + width - used);
    memset(out->str + out->len - (width - used), fill, width - used);
}

/* These align to the right. */

static inline void put_aligned(GString *out, const char *text, size_t width) {
    size_t length = strlen(text);
    put_padding(out, ' ', length, width);
    put_bytes(out, text, length);
}

/* `width` is at most 20. */
static inline void put_number(GString *out, uint64_t number, unsigned base, size_t width,
                              char fill) {
    char digits[20], *end = digits + sizeof digits, *at = end;
    memset(digits, fill, sizeof digits);
    do {
        *--at = "0123456789abcdef"[base == 16 ? number % 16 : number % 10];
        number = base == 16 ? number / 16 : number / 10;
    } while (number);
    size_t length = MAX(width, (size_t)(end - at));
    put_bytes(out, end - length, length);
}

static inline void put_decimal(GString *out, uint64_t number, size_t width) {
    put_number(out, number, 10, width, ' ');
}

static inline void put_hexadecimal(GString *out, uint64_t number, size_t width) {
    put_number(out, number, 16, width, ' ');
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
        put_number(out, (uint64_t)rounded % one, 10, decimals, '0');
    }
}
