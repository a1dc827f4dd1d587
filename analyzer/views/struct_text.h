/* Draws a struct as C, with its holes, its line boundaries and the threads that use each field. */
#pragma once

#include "analyzer/findings/report.h"
#include "analyzer/views/page.h"

/* What follows the type, such as "slots[4]" or "ready : 1". */
char *field_declarator(const struct field *field);

void struct_write(struct page *page, const struct layout *layout);
