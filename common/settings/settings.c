#include "common/settings/settings.h"

#include "common/settings/ini_file.h"
#include "common/settings/keys.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PREFIX "LINESMAN_"
#define CONFIG_VARIABLE PREFIX "CONFIG"
#define SYSTEM_FILE "/etc/linesman.ini"

const char *environment_value(char *const *environment, const char *name) {
    size_t length = strlen(name);
    for (char *const *entry = environment; *entry; entry++) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    }
    return NULL;
}

static unsigned complain(const struct settings_request *request, const char *place, int length,
                         const char *fault) {
    char message[SETTINGS_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%.*s: %.400s", MIN(length, 600), place, fault);
    request->complain(request->context, message);
    return 1;
}

static void choose_file(const struct settings_request *request, char path[PATH_MAX]) {
    const char *named =
        request->file ? request->file : environment_value(request->environment, CONFIG_VARIABLE);
    const char *xdg = environment_value(request->environment, "XDG_CONFIG_HOME"),
               *home = environment_value(request->environment, "HOME");
    path[0] = '\0';
    if (named)
        snprintf(path, PATH_MAX, "%s", named);
    else if (xdg)
        snprintf(path, PATH_MAX, "%s/linesman/linesman.ini", xdg);
    else if (home)
        snprintf(path, PATH_MAX, "%s/.config/linesman/linesman.ini", home);
    if (!named && access(path, F_OK) != 0)
        snprintf(path, PATH_MAX, "%s", access(SYSTEM_FILE, F_OK) == 0 ? SYSTEM_FILE : "");
}

static unsigned apply_file(const struct settings_request *request, const char *path,
                           struct settings *settings) {
    size_t capacity = SETTINGS_FILE_MAX_SIZE + 1;
    char *text = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (text == MAP_FAILED)
        return complain(request, path, INT_MAX, error_text(errno));
    ssize_t size = file_read(path, text, capacity);
    unsigned faults = size >= 0 ? ini_apply(request, path, text, (size_t)size, settings)
                                : complain(request, path, INT_MAX,
                                           size == -EFBIG ? "a settings file is at most 256 KiB"
                                                          : error_text((int)-size));
    munmap(text, capacity);
    return faults;
}

static unsigned apply_variable(const struct settings_request *request, const char *entry,
                               struct settings *settings) {
    const char *equals = strchr(entry, '=');
    if (strncmp(entry, PREFIX, strlen(PREFIX)) != 0 || !equals || !equals[1] ||
        strncmp(entry, CONFIG_VARIABLE "=", sizeof CONFIG_VARIABLE) == 0)
        return 0;
    char name[64], fault[SETTINGS_MESSAGE_SIZE / 2];
    int length = (int)(equals - entry);
    snprintf(name, sizeof name, "%.*s", length - (int)strlen(PREFIX), entry + strlen(PREFIX));
    const struct key *key = key_find(name, fault, sizeof fault);
    if (key && key_set(key, equals + 1, settings, fault, sizeof fault))
        return 0;
    return complain(request, entry, length, fault);
}

static unsigned expand_tilde(const struct settings_request *request, char *path) {
    if (path[0] != '~' || (path[1] && path[1] != '/'))
        return 0;
    char expanded[SETTING_TEXT_SIZE];
    const char *home = environment_value(request->environment, "HOME");
    bool known = home && (size_t)snprintf(expanded, sizeof expanded, "%s%s", home, path + 1) <
                             sizeof expanded;
    snprintf(path, SETTING_TEXT_SIZE, "%s", known ? expanded : "");
    return known ? 0 : complain(request, "output", INT_MAX, "'~' needs HOME to be set");
}

unsigned settings_load(const struct settings_request *request, struct settings *settings,
                       char file_used[PATH_MAX]) {
    settings_init(settings);
    choose_file(request, file_used);
    unsigned faults = *file_used ? apply_file(request, file_used, settings) : 0;
    for (char *const *entry = request->environment; *entry; entry++)
        faults += apply_variable(request, *entry, settings);
    return faults + expand_tilde(request, settings->output);
}
