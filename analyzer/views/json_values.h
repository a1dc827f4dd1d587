/* Short forms for building JSON. Text that is not UTF-8 is made valid. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdio.h>

static inline json_object *new_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_object_new_string(valid) : NULL;
}

static inline void set_text(json_object *object, const char *key, const char *text) {
    json_object_object_add(object, key, new_text(text));
}

static inline void set_count(json_object *object, const char *key, uint64_t count) {
    json_object_object_add(object, key, json_object_new_uint64(count));
}

static inline void set_real(json_object *object, const char *key, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    json_object_object_add(
        object, key,
        json_object_new_double_s(value, g_ascii_formatd(text, sizeof text, "%.6f", value)));
}

static inline json_object *set_child(json_object *object, const char *key, json_object *child) {
    json_object_object_add(object, key, child);
    return child;
}

static inline json_object *append_object(json_object *array) {
    json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

/* Frees the root. */
static inline void json_write(json_object *root, FILE *stream) {
    int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    fprintf(stream, "%s\n", json_object_to_json_string_ext(root, flags));
    json_object_put(root);
}

/* As a string, since JavaScript's numbers are too short. */
static inline void set_address(json_object *object, const char *key, uint64_t address) {
    g_autofree char *text = g_strdup_printf("0x%lx", address);
    set_text(object, key, text);
}
