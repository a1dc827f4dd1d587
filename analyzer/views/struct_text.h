/* Draws a struct as C, with its holes, its line boundaries and the threads that use each field. */
#pragma once

#include "analyzer/analysis/report.h"
#include "analyzer/views/page.h"

void struct_write(struct page *page, const struct layout *layout);
