/* The placeholders in `output`: %e is the program, %p its pid, %h the host, %r the rank, and %% a
 * %. */
#pragma once

#include "common/settings/settings.h"

bool placeholders_are_valid(const char *text);
/* Whether any but %% is there. */
bool placeholders_are_used(const char *text);
/* In place, for the calling process. What does not fit is cut off. */
void placeholders_fill(char text[SETTING_TEXT_SIZE], const char *program, char *const *environment);
