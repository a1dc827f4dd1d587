#pragma once

#include "analyzer/findings/report.h"

#include <json.h>

/* How the lines were judged: the totals, and the records of the costliest. */
json_object *coverage_json(const struct report *report);
