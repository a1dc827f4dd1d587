/* What `linesman diff` prints. Both take struct change. */
#pragma once

#include "analyzer/compare/difference.h"
#include "analyzer/views/page.h"

void changes_write_text(const GArray *changes, const struct digest *before,
                        const struct digest *after, struct page *page);
void changes_write_json(const GArray *changes, const struct digest *before,
                        const struct digest *after, FILE *stream);
