/* The names in a stream of samples, each worked out once. All are printable, and last as long as
 * the labels do. */
#pragma once

#include "analyzer/naming/namer.h"

struct labels *labels_new(const struct profile *profile, struct namer *namer);
void labels_free(struct labels *labels);

/* The text must last, since it is remembered by its address. */
const char *label_text(struct labels *labels, const char *text);

/* These give NULL for what is unknown. */
const char *label_symbol(struct labels *labels, uint64_t location, uint64_t *offset);
const char *label_module(struct labels *labels, uint64_t location);
const char *label_source_line(struct labels *labels, uint64_t location);
const char *label_variable(struct labels *labels, const struct event *event);
/* As a JSON string. The label must last as long as `labels`. */
const char *label_quoted(struct labels *labels, const char *label);
