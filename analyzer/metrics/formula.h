/* Arithmetic over counters: numbers, names, + - * /, parentheses, min() and max(). */
#pragma once

#include "linesman/basics.h"

#include <glib.h>

#define MOST_INPUTS 16

struct formula {
    unsigned input_count;
    const char *inputs[MOST_INPUTS]; /* from counter_key() */
    GArray *steps;
};

struct formula *formula_parse(const char *text, GError **error);
void formula_free(gpointer formula);

/* `inputs` are in the formula's order. Fails if it divides by 0. */
bool formula_evaluate(const struct formula *formula, const double *inputs, double *value);
