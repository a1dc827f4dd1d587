/* A thread that waits for a plain update, such as `count[me]++`, is sampled there, but its
 * processor goes on with the work behind it. A short wait amid much work may therefore cost next to
 * nothing. An atomic holds everything up, and what is only read is usually needed at once. */
#pragma once

#include "analyzer/verdict/judgement.h"

/* Lowers the `time` of the false-sharing charges by what is hidden, and leaves their `wait`. */
void hidden_waits_discount(const struct evidence *evidence, GArray *judgements);
