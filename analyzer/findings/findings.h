/* Turns each group of contended lines that matters into a finding, with names and advice. */
#pragma once

#include "analyzer/findings/report.h"

/* Fills in the report's findings. */
void findings_build(struct report *report);
