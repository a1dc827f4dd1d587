/* The text of `report --by type`. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/page.h"

void types_write(struct page *page, const struct report *report);
