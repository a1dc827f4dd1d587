/* The keys, and how their values are read and written. */
#pragma once

#include "common/settings/settings.h"

struct key;

void settings_init(struct settings *settings);

size_t key_count(void);
const struct key *key_at(size_t index);
size_t key_index(const struct key *key);
const char *key_name(const struct key *key);
/* Whether each value adds to the earlier ones, from whichever place. */
bool key_accumulates(const struct key *key);

/* Ignores letter case, and takes '-' and ' ' for '_'. On failure `fault` names the nearest key. */
const struct key *key_find(const char *name, char *fault, size_t capacity);

/* On failure the setting is unchanged and `fault` says what was expected. */
bool key_set(const struct key *key, const char *value, struct settings *settings, char *fault,
             size_t capacity);

/* Writes the value so that an INI file gives it back. */
void key_format(const struct key *key, const struct settings *settings, char *text,
                size_t capacity);
