#include "common/settings/ini_file.h"

#include "common/settings/ini_reader.h"
#include "common/settings/keys.h"

#include <fnmatch.h>
#include <string.h>

#define MOST_KEYS 32

enum section { SECTION_DEFAULT, SECTION_THIS_APP, SECTION_OTHER };

struct reader {
    const struct settings_request *request;
    struct ini_reader ini;
    enum section section;
    struct settings *settings;
    struct settings in_section;
    unsigned line_in_section[MOST_KEYS];
    bool set_for_app[MOST_KEYS];
};

static bool matches(const char *pattern, const char *name) {
    return pattern && name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static enum section section_named(struct reader *reader, char *name) {
    if (!name)
        return SECTION_OTHER;
    if (strcasecmp(name, "default") == 0)
        return SECTION_DEFAULT;
    char *rest = strncasecmp(name, "app", 3) == 0 ? ini_trim(name + 3) : NULL;
    if (!rest || *rest != ':') {
        ini_complain(&reader->ini, "unknown section [%.60s]; write [default] or [app:NAME]", name);
        return SECTION_OTHER;
    }
    const char *pattern = ini_unquote(&reader->ini, rest + 1);
    if (pattern && (!*pattern || strchr(pattern, '/')))
        ini_complain(&reader->ini,
                     "[app:NAME] takes the name of an executable, without its directory");
    return matches(pattern, reader->request->app) || matches(pattern, reader->request->alias)
               ? SECTION_THIS_APP
               : SECTION_OTHER;
}

static void take_section(void *owner, char *name) {
    struct reader *reader = owner;
    reader->section = section_named(reader, name);
    memset(reader->line_in_section, 0, sizeof reader->line_in_section);
}

/* Two values for one key in one section leave it open which was meant. */
static bool set_in_section(struct reader *reader, const struct key *key, const char *value) {
    char fault[SETTINGS_MESSAGE_SIZE / 2], before[INI_LINE_CAPACITY], after[INI_LINE_CAPACITY];
    unsigned *earlier_line = &reader->line_in_section[key_index(key)];
    key_format(key, &reader->in_section, before, sizeof before);
    if (!key_set(key, value, &reader->in_section, fault, sizeof fault)) {
        ini_complain(&reader->ini, "%s", fault);
        return false;
    }
    key_format(key, &reader->in_section, after, sizeof after);
    if (*earlier_line && strcmp(before, after) != 0) {
        ini_complain(&reader->ini, "'%s' already has another value on line %u", key_name(key),
                     *earlier_line);
        return false;
    }
    *earlier_line = reader->ini.line_number;
    return true;
}

static void take_key(void *owner, const char *name, const char *value) {
    struct reader *reader = owner;
    char fault[SETTINGS_MESSAGE_SIZE / 2];
    const struct key *key = key_find(name, fault, sizeof fault);
    if (!key) {
        ini_complain(&reader->ini, "%s", fault);
    } else if (key_accumulates(key)) {
        if (reader->section != SECTION_OTHER &&
            !key_set(key, value, reader->settings, fault, sizeof fault))
            ini_complain(&reader->ini, "%s", fault);
    } else if (set_in_section(reader, key, value)) {
        /* An app's section wins over [default], wherever each stands in the file. */
        bool *set_for_app = &reader->set_for_app[key_index(key)];
        *set_for_app |= reader->section == SECTION_THIS_APP;
        if (reader->section == (*set_for_app ? SECTION_THIS_APP : SECTION_DEFAULT))
            key_set(key, value, reader->settings, fault, sizeof fault);
    }
}

unsigned ini_apply(const struct settings_request *request, const char *path, const char *text,
                   size_t size, struct settings *settings) {
    struct reader reader = {.request = request,
                            .ini = {.path = path,
                                    .complain = request->complain,
                                    .context = request->context,
                                    .take_section = take_section,
                                    .take_key = take_key,
                                    .owner = &reader},
                            .settings = settings};
    return ini_read(&reader.ini, text, size);
}
