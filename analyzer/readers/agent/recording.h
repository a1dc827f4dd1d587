/* Reads a recording's directory. */
#pragma once

#include "analyzer/model/profile.h"

/* Damage is no error: the profile holds what is intact, and says what was not. */
bool recording_read(struct profile *profile, struct sink sink, GError **error);
