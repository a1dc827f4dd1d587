/* Finds the struct that shows a finding best, and who uses its fields. */
#pragma once

#include "analyzer/findings/cause.h"

/* NULL unless one of the user's structs is involved in the line. */
struct layout *layout_new(const struct reported_line *line, const struct cause *cause);
/* Notes who uses which fields. Of the `first` line every instance counts, and of another line only
 * the one that is drawn. */
void layout_add_line(struct layout *layout, const struct reported_line *line,
                     const struct reported_line *first);
void layout_free(struct layout *layout);
