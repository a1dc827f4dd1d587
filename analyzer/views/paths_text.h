#pragma once

#include "analyzer/paths/paths.h"
#include "analyzer/views/page.h"

/* Such as "dispatch server.c:38 branches to line 39". It is printable. */
char *step_text(const struct path_step *step);

/* Takes struct code_path. */
void paths_write(struct page *page, unsigned column, const GArray *paths);
