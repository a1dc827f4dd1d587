#pragma once

#include "analyzer/findings/report.h"

#include <json.h>
#include <stdio.h>

/* docs/report.md describes the keys. */
void report_write_json(const struct report *report, FILE *stream);

/* For views that build on it. The caller releases them. */
json_object *report_json(const struct report *report);
json_object *thread_json(const struct named_thread *named);
