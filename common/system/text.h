/* Text handling that the agent can use too: nothing here allocates. */
#pragma once

#include <stddef.h>

/* strerror(), but never translated, since translating allocates. */
const char *error_text(int error);

/* Quotes `word` for a POSIX shell if it needs that. Returns `quoted`. */
char *shell_quote(const char *word, char *quoted, size_t capacity);

/* Replaces what a terminal would act on with '?'. */
void text_disarm(char *text);

/* The nearest of `count` names, which lie `stride` bytes apart as the members of an array of
 * structs do. Letter case is ignored. */
const char *nearest_name(const char *typed, const char *const *names, size_t count, size_t stride);
