/* The c2c tables as text, under perf's headings and labels. */
#pragma once

#include "analyzer/views/c2c/tables.h"

#include <stdio.h>

void c2c_write_statistics(const struct ranking *ranking, FILE *stream);
void c2c_write_tables(const struct ranking *ranking, const struct c2c_display *display,
                      FILE *stream);
