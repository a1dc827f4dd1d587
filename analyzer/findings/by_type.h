/* Totals the sampled time by type and field, over all instances, shared or not. */
#pragma once

#include "analyzer/findings/report.h"

/* Fills in the report's types. */
void by_type_total(struct report *report);
void type_total_free(gpointer total);
