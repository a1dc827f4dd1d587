#include "common/perf/typed_event.h"

#include "common/system/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PMU_TYPE_SHIFT 32

static bool cut_modifier(char *typed, char explanation[EXPLANATION_SIZE]) {
    char *slash = strrchr(typed, '/'), *colon = strchr(slash ? slash : typed, ':');
    char *modifier = colon ? colon : slash ? slash + 1 : NULL;
    if (slash && slash == strchr(typed, '/')) {
        snprintf(explanation, EXPLANATION_SIZE, "'%s' lacks its closing '/'", typed);
        return false;
    }
    if (modifier && *modifier && strcmp(modifier + (modifier == colon), "u") != 0) {
        snprintf(explanation, EXPLANATION_SIZE,
                 "'%s' cannot be counted: only user code is, so the only modifier is :u, and "
                 "there are no tracepoints",
                 typed);
        return false;
    }
    if (modifier)
        *modifier = '\0';
    return true;
}

bool typed_event_next(const char **list, char typed[TYPED_EVENT_SIZE],
                      char explanation[EXPLANATION_SIZE]) {
    static const char separators[] = ", \t{}"; /* perf writes a group in braces */
    const char *at = *list + strspn(*list, separators);
    size_t length = 0;
    for (bool in_terms = false; *at && (in_terms || !strchr(separators, *at)); at++) {
        if (length == TYPED_EVENT_SIZE - 1) {
            snprintf(explanation, EXPLANATION_SIZE, "the event '%.40s...' is too long", typed);
            return false;
        }
        in_terms ^= *at == '/';
        /* Not tolower(), which follows the host's locale. */
        if (*at != ' ' && *at != '\t')
            typed[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    }
    typed[length] = '\0';
    *list = at;
    if (*typed != ':')
        return cut_modifier(typed, explanation);
    snprintf(explanation, EXPLANATION_SIZE, "'%s' follows no event; leave it out", typed);
    return false;
}

/* Not strtod(), which follows the host's locale. */
static double read_scale(const char *text) {
    double value = 0;
    long exponent = 0;
    for (bool fraction = false; (*text >= '0' && *text <= '9') || *text == '.'; text++) {
        exponent -= fraction;
        fraction |= *text == '.';
        value = *text == '.' ? value : value * 10 + (*text - '0');
    }
    exponent += *text == 'e' || *text == 'E' ? strtol(text + 1, NULL, 10) % 400 : 0;
    double power = 1;
    for (long i = labs(exponent); i > 0; i--)
        power *= 10;
    return value == 0 ? 1 : exponent < 0 ? value / power : value * power;
}

static void read_scale_and_unit(const struct pmu *core, const char *terms,
                                struct planned_event *event) {
    char file[TYPED_EVENT_SIZE + 8], text[TYPED_EVENT_SIZE];
    int length = (int)strcspn(terms, ",");
    snprintf(file, sizeof file, "%.*s.scale", length, terms);
    if (pmu_read(core, "events", file, text, sizeof text))
        event->scale = read_scale(text);
    snprintf(file, sizeof file, "%.*s.unit", length, terms);
    if (pmu_read(core, "events", file, text, sizeof text))
        snprintf(event->unit, sizeof event->unit, "%.*s", (int)sizeof event->unit - 1, text);
}

static bool is_raw(const char *name) {
    const char *digits = name + (strncmp(name, "r0x", 3) == 0 ? 3 : 1);
    return *name == 'r' && *digits && strlen(digits) <= 16 &&
           !digits[strspn(digits, "0123456789abcdef")];
}

static bool encode_generic(const char *name, const struct pmu *core, bool hybrid,
                           struct planned_event *event) {
    struct perf_event_attr *attributes = &event->attributes;
    if (!generic_event_find(name, attributes))
        return false;
    generic_event_name(attributes, event->name);
    if (attributes->type != PERF_TYPE_SOFTWARE && core && hybrid)
        attributes->config |= (uint64_t)core->type << PMU_TYPE_SHIFT;
    return true;
}

static bool encode_for_core(const char *terms, const struct pmu *core,
                            struct planned_event *event) {
    if (is_raw(terms)) {
        event->attributes.type = core->type;
        event->attributes.config = strtoull(terms + 1, NULL, 16);
        return true;
    }
    read_scale_and_unit(core, terms, event);
    return *terms && pmu_encode(core, terms, &event->attributes);
}

/* Moves the value of a name=NAME term, by which formulas can refer to the event. */
static void take_name(char *terms, char name[EVENT_NAME_SIZE]) {
    char *term = strncmp(terms, "name=", 5) == 0 ? terms : strstr(terms, ",name=");
    if (!term)
        return;
    char *value = strchr(term, '=') + 1, *end = value + strcspn(value, ",");
    if (end > value)
        snprintf(name, EVENT_NAME_SIZE, "%.*s", (int)(end - value), value);
    end += term == terms && *end;
    memmove(term, end, strlen(end) + 1);
}

static bool names_pmu(const char *typed, const struct pmu *core) {
    size_t length = strlen(core->name);
    return strncmp(typed, core->name, length) == 0 && typed[length] == '/';
}

bool typed_event_encode(const char *typed, const struct pmu *core, bool hybrid,
                        struct planned_event *event) {
    *event = (struct planned_event){.attributes = event_basics(), .scale = 1};
    snprintf(event->name, sizeof event->name, "%s", typed);
    const char *slash = strchr(typed, '/');
    if (!slash && encode_generic(typed, core, hybrid, event))
        return core || event->attributes.type == PERF_TYPE_SOFTWARE;
    if (!core)
        return false;
    if (!slash)
        return (is_raw(typed) || pmu_has(core, "events", typed)) &&
               encode_for_core(typed, core, event);
    char terms[TYPED_EVENT_SIZE], name[EVENT_NAME_SIZE] = "";
    snprintf(terms, sizeof terms, "%.*s", (int)strlen(slash + 1) - 1, slash + 1);
    take_name(terms, name);
    bool encoded = names_pmu(typed, core) && (encode_generic(terms, core, hybrid, event) ||
                                              encode_for_core(terms, core, event));
    if (*name)
        memcpy(event->name, name, sizeof name);
    return encoded;
}

void typed_event_explain(const char *typed, const struct pmu *cores, unsigned core_count,
                         char explanation[EXPLANATION_SIZE]) {
    bool has_terms = strchr(typed, '/'), has_pmu = false;
    for (unsigned i = 0; i < core_count; i++)
        has_pmu |= names_pmu(typed, &cores[i]);
    bool is_known = generic_event_find(typed, &(struct perf_event_attr){0}) || is_raw(typed) ||
                    strncmp(typed, "topdown", 7) == 0 || strcmp(typed, "slots") == 0;
    const char *const candidates[] = {generic_event_nearest(typed), "topdown"};
    if (!core_count && (has_terms || is_known))
        snprintf(explanation, EXPLANATION_SIZE,
                 "'%s' needs a PMU, and this machine has none, like most VMs; task-clock, "
                 "page-faults and context-switches work without",
                 typed);
    else if (has_pmu)
        snprintf(explanation, EXPLANATION_SIZE,
                 "'%s' has an unknown term or a value that does not fit; see the PMU's format and "
                 "events in " PMU_DIRECTORY,
                 typed);
    else if (has_terms)
        snprintf(explanation, EXPLANATION_SIZE,
                 "'%s' is not for this machine's cores, whose PMU is %s%s%s", typed, cores[0].name,
                 core_count > 1 ? " or " : "", core_count > 1 ? cores[1].name : "");
    else
        snprintf(explanation, EXPLANATION_SIZE, "unknown event '%s'; the nearest is '%s'", typed,
                 nearest_name(typed, candidates, COUNT_OF(candidates), sizeof *candidates));
}
