#include "analyzer/metrics/metrics_file.h"

#include "common/settings/ini_reader.h"
#include "common/system/files.h"
#include "common/system/text.h"

#define LARGEST_FILE MIB

enum key { KEY_FORMULA, KEY_LABEL, KEY_UNIT, KEY_DECIMALS, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"formula", "label", "unit", "decimals"};

struct reader {
    struct ini_reader ini;
    struct metrics *metrics;
    struct metric *metric; /* NULL before the first section, and in a faulty one */
    unsigned section_line, faults_before_section;
};

static void end_section(struct reader *reader) {
    if (!reader->metric || reader->metric->path ||
        reader->ini.faults > reader->faults_before_section)
        return;
    unsigned line = reader->ini.line_number;
    reader->ini.line_number = reader->section_line;
    ini_complain(&reader->ini, "[%.60s] has no formula", reader->metric->name);
    reader->ini.line_number = line;
}

static void take_section(void *owner, char *name) {
    struct reader *reader = owner;
    end_section(reader);
    reader->metric = NULL;
    reader->section_line = reader->ini.line_number;
    if (name && (!*name || !g_utf8_validate(name, -1, NULL))) {
        ini_complain(&reader->ini, "a metric needs a name in UTF-8, as in [ipc]");
    } else if (name) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        reader->metric = metrics_named(reader->metrics, lower);
    }
    reader->faults_before_section = reader->ini.faults;
}

static void add_formula(struct reader *reader, const char *text) {
    struct metric *metric = reader->metric;
    if (metric->path != reader->ini.path)
        g_ptr_array_set_size(metric->formulas, 0);
    metric->path = reader->ini.path;
    g_autoptr(GError) error = NULL;
    struct formula *formula = *text ? formula_parse(text, &error) : NULL;
    if (formula)
        g_ptr_array_add(metric->formulas, formula);
    else if (error)
        ini_complain(&reader->ini, "%s", error->message);
}

static void take_key(void *owner, const char *name, const char *value) {
    struct reader *reader = owner;
    struct metric *metric = reader->metric;
    enum key key = 0;
    guint64 decimals;
    while (key < KEY_COUNT && g_ascii_strcasecmp(name, KEYS[key]) != 0)
        key++;
    if (!reader->section_line)
        ini_complain(&reader->ini, "'%.60s' needs a section above it, such as [ipc]", name);
    else if (key == KEY_COUNT)
        ini_complain(&reader->ini, "unknown key '%.60s'; the nearest is '%s'", name,
                     nearest_name(name, KEYS, KEY_COUNT, sizeof *KEYS));
    else if (!metric)
        return;
    else if (key == KEY_FORMULA)
        add_formula(reader, value);
    else if (key != KEY_DECIMALS)
        *(key == KEY_LABEL ? &metric->label : &metric->unit) =
            g_string_chunk_insert(reader->metrics->strings, value);
    else if (g_ascii_string_to_unsigned(value, 10, 0, MOST_DECIMALS, &decimals, NULL))
        metric->decimals = (unsigned)decimals;
    else
        ini_complain(&reader->ini, "bad value '%.60s' for decimals; expected 0 to %d", value,
                     MOST_DECIMALS);
}

void metrics_read_file(struct metrics *metrics, const char *path,
                       void (*complain)(void *context, const char *message), void *context) {
    g_autofree char *text = g_malloc(LARGEST_FILE);
    ssize_t size = file_read(path, text, LARGEST_FILE);
    if (size < 0) {
        g_autofree char *message =
            g_strdup_printf("cannot read %s: %s", path, error_text((int)-size));
        complain(context, message);
        return;
    }
    struct reader reader = {.ini = {.path = g_string_chunk_insert(metrics->strings, path),
                                    .complain = complain,
                                    .context = context,
                                    .take_section = take_section,
                                    .take_key = take_key,
                                    .owner = &reader},
                            .metrics = metrics};
    ini_read(&reader.ini, text, (size_t)size);
    end_section(&reader);
}
