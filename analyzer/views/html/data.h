/* What the page's script draws: the report's JSON, with keys that only the page needs. */
#pragma once

#include "analyzer/findings/report.h"

#include <json.h>

/* All of its strings are printable. */
json_object *html_data(const struct report *report, bool with_source);
