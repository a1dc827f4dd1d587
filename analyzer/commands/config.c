#include "analyzer/commands/command.h"
#include "analyzer/views/page.h"
#include "common/settings/keys.h"
#include "common/system/files.h"

static int run(const struct command *command, char **arguments) {
    g_autofree char *app = NULL;
    const GOptionEntry options[] = {{"app", 'a', 0, G_OPTION_ARG_FILENAME, &app,
                                     "Apply the sections that match this executable", "NAME"},
                                    {0}};
    g_auto(GStrv) files = command_parse(command, arguments, options, false);
    if (!files)
        return EXIT_ERROR;
    if (g_strv_length(files) > 1)
        return complain("config takes one file; name a program with --app");

    struct settings settings;
    char file[PATH_MAX];
    if (!command_load_settings(
            (struct settings_request){.app = app ? path_basename(app) : NULL, .file = files[0]},
            &settings, file))
        return EXIT_ERROR;
    if (*file && !files[0]) {
        g_autofree char *safe = printable(file);
        printf("# from %s\n", safe);
    }
    for (size_t i = 0; i < key_count(); i++) {
        char value[SETTING_TEXT_SIZE + 2];
        key_format(key_at(i), &settings, value, sizeof value);
        g_autofree char *safe = printable(value);
        printf("%s =%s%s\n", key_name(key_at(i)), *safe ? " " : "", safe);
    }
    return 0;
}

const struct command CONFIG_COMMAND = {
    "config", "[FILE]", "Check the settings, and print those in effect",
    "Settings are the built-in defaults, then an INI file, then LINESMAN_<KEY> variables.\n"
    "The file is FILE, else $LINESMAN_CONFIG, else $XDG_CONFIG_HOME/linesman/linesman.ini\n"
    "(by default under ~/.config), else /etc/linesman.ini.\n\n"
    "Examples:\n"
    "  linesman config\n"
    "  linesman config conf/servers.ini --app postgres\n",
    run};
