/* The two kinds of field in protocol buffers that a pprof profile needs. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline void wire_varint(GString *message, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        g_string_append_c(message, (char)(value | 0x80));
    g_string_append_c(message, (char)value);
}

static inline void wire_number(GString *message, unsigned field, uint64_t value) {
    wire_varint(message, field << 3);
    wire_varint(message, value);
}

static inline void wire_bytes(GString *message, unsigned field, const char *data, size_t size) {
    wire_varint(message, field << 3 | 2);
    wire_varint(message, size);
    g_string_append_len(message, data, (gssize)size);
}

/* Adds a message, or packed numbers, and frees them. */
static inline void wire_nest(GString *message, unsigned field, GString *inner) {
    wire_bytes(message, field, inner->str, inner->len);
    g_string_free(inner, TRUE);
}

/* A message whose field n is `values[n]`. Zeroes need not be written. */
static inline GString *wire_numbers(const uint64_t *values, unsigned count) {
    GString *message = g_string_new("");
    for (unsigned i = 1; i < count; i++) {
        if (values[i])
            wire_number(message, i, values[i]);
    }
    return message;
}
