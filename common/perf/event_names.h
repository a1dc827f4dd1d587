/* The names that perf gives to the events which the kernel defines for every machine. */
#pragma once

#include "linesman/basics.h"

#include <linux/perf_event.h>

#define EVENT_NAME_SIZE 64

/* Sets the type and the config. Letter case is ignored. */
bool generic_event_find(const char *name, struct perf_event_attr *event);
const char *generic_event_nearest(const char *name);
/* Falls back on the numbers. */
void generic_event_name(const struct perf_event_attr *event, char name[EVENT_NAME_SIZE]);
