/* Reads several inputs into one profile. Only those from one boot of one machine can share memory
 * or run at the same time. The others are laid one after another in time. */
#pragma once

#include "analyzer/model/profile.h"

/* `inputs` are as input_open() takes them. One that is given twice counts once. */
bool merge_inputs(struct profile *profile, char **inputs, struct sink sink, GError **error);
