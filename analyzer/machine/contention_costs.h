/* Measures what sharing a line costs on this machine. It takes two CPUs for a tenth of a second. */
#pragma once

#include "linesman/format.h"

/* Measures, if this is the boot of the machine that made the recording, and stores the result there
 * so that later reports agree. Returns false if nothing could be measured. */
bool costs_measure_for(const char *recording, uint64_t boot, struct costs_record *costs);
