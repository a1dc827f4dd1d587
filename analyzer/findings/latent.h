/* Finds heap data that would be falsely shared if the allocator placed it a little differently. */
#pragma once

#include "analyzer/findings/report.h"

/* Fills in the report's latent cases. */
void latent_find(struct report *report, const struct lines *lines);
