/* One spelling for the many names that a counter goes by. */
#pragma once

#include <glib.h>

/* "cycles:HG", "cpu/cpu-cycles/u" and "cpu_core/cycles:ppp/" all give "cycles". Equal keys are one
 * pointer, which lasts. */
const char *counter_key(const char *name);
