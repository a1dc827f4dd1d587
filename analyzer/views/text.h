#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/page.h"

void report_write_text(const struct report *report, struct page *page);
