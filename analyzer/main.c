#include "analyzer/commands/closed_pipe.h"
#include "analyzer/commands/command.h"
#include "analyzer/commands/out_of_memory.h"
#include "common/system/text.h"
#include "linesman/version.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>

static const struct command *const COMMANDS[] = {
    &RECORD_COMMAND, &REPORT_COMMAND, &C2C_COMMAND,    &BRANCHES_COMMAND,
    &SCRIPT_COMMAND, &CHECK_COMMAND,  &DIFF_COMMAND,   &TRY_COMMAND,
    &PACK_COMMAND,   &EXPORT_COMMAND, &CONFIG_COMMAND, &DOCTOR_COMMAND};

static void print_help(FILE *stream) {
    fputs("linesman finds false sharing, with no PMU and no root.\n\n"
          "Usage: linesman COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-9s%s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; after a command, show that command's\n"
          "  -V, --version  Show the version\n\n"
          "Examples:\n"
          "  linesman record -- ./app       Record a run\n"
          "  LD_PRELOAD=libagent.so ./app   The same, with the agent's path given in full\n"
          "  linesman report                Read the findings of the latest run\n",
          stream);
}

static int run_command(char **arguments) {
    const char *names[COUNT_OF(COMMANDS)];
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (strcmp(arguments[0], COMMANDS[i]->name) == 0)
            return COMMANDS[i]->run(COMMANDS[i], arguments);
        names[i] = COMMANDS[i]->name;
    }
    return complain("unknown command '%s'; the nearest is '%s'. See: linesman --help", arguments[0],
                    nearest_name(arguments[0], names, COUNT_OF(names), sizeof *names));
}

static int dispatch(int argc, char **argv) {
    static char help_option[] = "--help";
    if (argc < 2) {
        print_help(stderr);
        return EXIT_ERROR;
    }
    if (g_strv_contains((const char *const[]){"--version", "-V", NULL}, argv[1])) {
        puts("linesman " LINESMAN_VERSION);
        return 0;
    }
    if (!g_strv_contains((const char *const[]){"--help", "-h", "help", NULL}, argv[1]))
        return run_command(argv + 1);
    if (argc > 2)
        return run_command((char *[]){argv[2], help_option, NULL});
    print_help(stdout);
    return 0;
}

/* Readers free and refill megabytes of buffers many times a second, and glibc would give them back
 * to the kernel each time. It would also set aside 64 MiB of addresses for the second thread. */
static void tune_allocator(void) {
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, 32 * MIB);
    mallopt(M_ARENA_MAX, 1);
}

int main(int argc, char **argv) {
    end_on_lack_of_memory();
    tune_allocator();
    setlocale(LC_CTYPE, "");
    end_on_closed_pipe();
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return errno == EPIPE ? EXIT_ERROR
                              : complain("cannot write the output: %s", g_strerror(errno));
    return status;
}
