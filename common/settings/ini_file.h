/* Applies the text of an INI file to settings. */
#pragma once

#include "common/settings/settings.h"

/* `path` only labels faults. Returns their number. */
unsigned ini_apply(const struct settings_request *request, const char *path, const char *text,
                   size_t size, struct settings *settings);
