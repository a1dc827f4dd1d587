#include "common/system/text.h"

#include "linesman/basics.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_COMPARED 40

const char *error_text(int error) {
    const char *text = strerrordesc_np(error);
    return text ? text : "Unknown error";
}

char *shell_quote(const char *word, char *quoted, size_t capacity) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%";
    if (*word && !word[strspn(word, plain)]) {
        snprintf(quoted, capacity, "%s", word);
        return quoted;
    }
    char *at = quoted;
    *at++ = '\'';
    for (; *word && at + sizeof "'\\'''" <= quoted + capacity; word++) {
        if (*word == '\'')
            at = stpcpy(at, "'\\'");
        *at++ = *word;
    }
    memcpy(at, "'", sizeof "'");
    return quoted;
}

void text_disarm(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] <= 0x9f) /* a C1 control in UTF-8 */
            at[0] = at[1] = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
}

static size_t edit_distance(const char *typed, const char *name) {
    size_t row[LONGEST_COMPARED + 1], length = strnlen(name, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; typed[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (tolower((unsigned char)typed[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *nearest_name(const char *typed, const char *const *names, size_t count, size_t stride) {
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const char *name = *(const char *const *)((const char *)names + i * stride);
        /* People shorten and lengthen names more than they misspell them that far. */
        bool contained = strlen(typed) >= 3 && (strcasestr(name, typed) || strcasestr(typed, name));
        size_t distance = contained ? 1 : 2 * edit_distance(typed, name);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
    }
    return nearest;
}
