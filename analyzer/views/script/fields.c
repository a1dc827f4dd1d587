#include "analyzer/views/script/fields.h"

#include "analyzer/model/error.h"
#include "common/system/text.h"

/* As in enum script_field. */
static const char *const NAMES[] = {"comm",    "pid",     "tid",    "cpu",     "time",   "period",
                                    "event",   "addr",    "ip",     "sym",     "symoff", "dso",
                                    "srcline", "brstack", "metric", "variable"};

bool fields_parse(const char *list, unsigned *fields, GError **error) {
    g_auto(GStrv) words = g_strsplit_set(list, ", ", -1);
    bool is_first = true;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        const char *name = *word + (**word == '+' || **word == '-');
        size_t bit = 0;
        while (bit < COUNT_OF(NAMES) && g_ascii_strcasecmp(name, NAMES[bit]) != 0)
            bit++;
        if (bit == COUNT_OF(NAMES))
            return FAIL(error, "unknown field '%s'; the nearest is '%s'", name,
                        nearest_name(name, NAMES, COUNT_OF(NAMES), sizeof *NAMES));
        if (is_first && name == *word)
            *fields = 0;
        *fields = **word == '-' ? *fields & ~(1U << bit) : *fields | 1U << bit;
        is_first = false;
    }
    return (!is_first && *fields) || FAIL(error, "'%s' leaves no field to print", list);
}
