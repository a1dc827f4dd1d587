#include "analyzer/metrics/formula.h"

#include "analyzer/metrics/counter_key.h"
#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "common/perf/event_names.h"

#include <math.h>

#define MOST_STEPS 256
#define DEEPEST 32

enum operation { NUMBER, INPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE, LESSER, GREATER };

/* An operation follows its two operands. */
struct step {
    enum operation operation;
    unsigned input;
    double number;
};

struct parser {
    const char *at;
    struct formula *formula;
    unsigned depth;
    GError **error;
};

static bool emit(struct parser *parser, struct step step) {
    g_array_append_val(parser->formula->steps, step);
    return parser->formula->steps->len <= MOST_STEPS ||
           FAIL(parser->error, "the formula is too long");
}

static bool accept(struct parser *parser, char sign) {
    parser->at += strspn(parser->at, " \t");
    bool found = *parser->at == sign;
    parser->at += found && sign;
    return found;
}

static bool expected(struct parser *parser, const char *what) {
    return *parser->at ? FAIL(parser->error, "expected %s at '%.30s'", what, parser->at)
                       : FAIL(parser->error, "expected %s at the end of the formula", what);
}

static bool is_generic(const char *name) {
    return generic_event_find(name, &(struct perf_event_attr){0});
}

/* Taken for a name, "cycles-instructions" would match nothing, and nobody would know why. */
static bool is_subtraction(const char *name) {
    for (const char *dash = name; !is_generic(name) && (dash = strchr(dash + 1, '-'));) {
        g_autofree char *left = g_strndup(name, (size_t)(dash - name));
        if (!dash[1] || (is_generic(left) && (is_generic(dash + 1) || g_ascii_isdigit(dash[1]))))
            return true;
    }
    return false;
}

static bool emit_input(struct parser *parser, const char *name) {
    struct formula *formula = parser->formula;
    if (is_subtraction(name))
        return FAIL(parser->error, "'%s' is read as one name; put spaces around a minus", name);
    const char *key = counter_key(name);
    unsigned index = 0;
    while (index < formula->input_count && formula->inputs[index] != key)
        index++;
    if (index == MOST_INPUTS)
        return FAIL(parser->error, "a formula takes at most %d counters", MOST_INPUTS);
    formula->inputs[index] = key;
    formula->input_count += index == formula->input_count;
    return emit(parser, (struct step){INPUT, .input = index});
}

static bool parse_sum(struct parser *parser);

static bool parse_name(struct parser *parser) {
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || (*parser->at && strchr("_-.:", *parser->at)))
        parser->at++;
    g_autofree char *name = g_ascii_strdown(start, parser->at - start);
    if (!accept(parser, '('))
        return emit_input(parser, name);
    bool lesser = strcmp(name, "min") == 0;
    if (!lesser && strcmp(name, "max") != 0)
        return FAIL(parser->error, "unknown function '%s'; there are min and max", name);
    return parse_sum(parser) && (accept(parser, ',') || expected(parser, "','")) &&
           parse_sum(parser) && (accept(parser, ')') || expected(parser, "')'")) &&
           emit(parser, (struct step){.operation = lesser ? LESSER : GREATER});
}

static bool parse_operand(struct parser *parser) {
    if (accept(parser, '('))
        return parse_sum(parser) && (accept(parser, ')') || expected(parser, "')'"));
    if (accept(parser, '-'))
        return emit(parser, (struct step){.operation = NUMBER}) && parse_operand(parser) &&
               emit(parser, (struct step){.operation = SUBTRACT});
    if (g_ascii_isalpha(*parser->at) || *parser->at == '_')
        return parse_name(parser);
    char *end;
    double number = g_ascii_strtod(parser->at, &end);
    if (end == parser->at)
        return expected(parser, "a counter or a number");
    parser->at = end;
    return emit(parser, (struct step){NUMBER, .number = number});
}

static bool parse_product(struct parser *parser) {
    bool parsed = parse_operand(parser);
    for (bool times; parsed && ((times = accept(parser, '*')) || accept(parser, '/'));)
        parsed = parse_operand(parser) &&
                 emit(parser, (struct step){.operation = times ? MULTIPLY : DIVIDE});
    return parsed;
}

static bool parse_sum(struct parser *parser) {
    if (++parser->depth > DEEPEST)
        return FAIL(parser->error, "the formula is nested too deeply");
    bool parsed = parse_product(parser);
    for (bool plus; parsed && ((plus = accept(parser, '+')) || accept(parser, '-'));)
        parsed = parse_product(parser) &&
                 emit(parser, (struct step){.operation = plus ? ADD : SUBTRACT});
    parser->depth--;
    return parsed;
}

struct formula *formula_parse(const char *text, GError **error) {
    struct formula *formula = g_new0(struct formula, 1);
    formula->steps = NEW_ARRAY(struct step);
    struct parser parser = {text, formula, 0, error};
    if (parse_sum(&parser) && (accept(&parser, '\0') || expected(&parser, "+, -, * or /")))
        return formula;
    formula_free(formula);
    return NULL;
}

void formula_free(gpointer formula) {
    g_array_unref(((struct formula *)formula)->steps);
    g_free(formula);
}

static double apply(enum operation operation, double a, double b) {
    switch (operation) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return b == 0 ? NAN : a / b;
    default:
        return operation == LESSER ? MIN(a, b) : MAX(a, b);
    }
}

bool formula_evaluate(const struct formula *formula, const double *inputs, double *value) {
    double below[MOST_STEPS], top = 0;
    unsigned depth = 0;
    EACH_ELEMENT (struct step, step, formula->steps) {
        if (step->operation == NUMBER || step->operation == INPUT) {
            below[depth++] = top;
            top = step->operation == NUMBER ? step->number : inputs[step->input];
        } else if (depth) {
            top = apply(step->operation, below[--depth], top);
        }
        if (!isfinite(top))
            return false;
    }
    *value = top;
    return true;
}
