#include "analyzer/commands/command.h"
#include "analyzer/machine/contention_costs.h"
#include "common/perf/counters.h"
#include "common/perf/trial.h"
#include "common/recording/family.h"
#include "common/recording/home.h"
#include "common/settings/placeholders.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define LEAST_MICROSECONDS_OF_INTEREST 200000

static volatile pid_t child;

static bool is_static(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    size_t count = 0;
    bool needs_loader =
        !elf || elf_getphdrnum(elf, &count) != 0 || g_str_has_prefix(path_basename(path), "ld-");
    GElf_Phdr segment;
    for (size_t i = 0; i < count; i++)
        needs_loader |= gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_INTERP;
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return !needs_loader;
}

static bool changes_identity(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                        ((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

/* The agent cannot speak for a program that never loads it. Its children may still be recorded. */
static void note_if_unreachable(const char *executable, const char *recording) {
    bool set_id = changes_identity(executable);
    if (!set_id && !is_static(executable))
        return;
    g_autofree char *explanation = g_strdup_printf(
        set_id ? "%.200s is set-uid or set-gid, so it ignores LD_PRELOAD; record a copy without "
                 "that bit"
               : "%.200s is statically linked, so it ignores LD_PRELOAD; link it without -static",
        path_basename(executable));
    recording_add_problem(recording, set_id ? PROBLEM_SET_ID_EXECUTABLE : PROBLEM_STATIC_EXECUTABLE,
                          explanation);
    complain("%s", explanation);
}

/* What the terminal sends reaches the child anyway. */
static void forward_signal(int signal, siginfo_t *information, void *context) {
    (void)context;
    if (information->si_code != SI_KERNEL && information->si_pid != child)
        kill(child, signal);
}

/* Returns a status as waitpid() gives it. */
static int run_to_end(const char *executable, char **command) {
    static const int forwarded[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t all, original;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &original);
    /* With SIGCHLD ignored there would be no status to keep. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    child = fork();
    if (child == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &original, NULL);
        execvp(executable, command);
    }
    if (child <= 0) {
        complain("cannot run %s: %s", executable, g_strerror(errno));
        _exit(child == 0 ? EXIT_CANNOT_RUN : EXIT_ERROR);
    }
    struct sigaction forward = {.sa_sigaction = forward_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaction(forwarded[i], &forward, NULL);
    sigaddset(&original, SIGPIPE);
    sigprocmask(SIG_SETMASK, &original, NULL);
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

/* Dying of the same signal lets a calling shell see an interrupt as one. */
static int end_like(int status) {
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int record(const char *executable, char **command, const struct settings *settings) {
    /* The agents find this process among their ancestors, and join its recording. */
    struct family family = {.founder = true};
    int error = recording_create(settings->output, path_basename(executable), family.recording);
    if (error) {
        char explanation[SETTING_TEXT_SIZE + 128];
        recording_explain_failure(settings->output, error, explanation, sizeof explanation);
        return complain("%s", explanation);
    }
    note_if_unreachable(executable, family.recording);
    char explanation[EXPLANATION_SIZE];
    if (!sampling_works(explanation))
        complain("not recording: %s", explanation);
    family_enter(settings->output, &family, getpid());
    family_pass_on(settings->output, &family);
    int status = run_to_end(executable, command);
    family_leave(settings->output, getpid());
    /* Now, so that the recording can estimate gains on another machine too. */
    struct rusage used;
    if (getrusage(RUSAGE_CHILDREN, &used) == 0 &&
        (used.ru_utime.tv_sec || used.ru_utime.tv_usec > LEAST_MICROSECONDS_OF_INTEREST))
        costs_measure_for(family.recording, boot_identity(), &(struct costs_record){0});
    if (!settings->quiet) {
        char quoted[2 * PATH_MAX];
        complain("next: linesman report %s", shell_quote(family.recording, quoted, sizeof quoted));
    }
    return end_like(status);
}

static void set_variable(const char *name, const char *value) {
    if (value)
        g_setenv(name, value, TRUE);
}

static int run(const struct command *command, char **arguments) {
    g_autofree char *output = NULL, *config = NULL, *frequency = NULL, *delay = NULL,
                    *duration = NULL, *line_size = NULL, *source = NULL, *events = NULL;
    gboolean quiet = FALSE, branches = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Put the recording in this directory",
         "DIR"},
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, &config, "Read this settings file", "FILE"},
        {"source", 0, 0, G_OPTION_ARG_STRING, &source, "auto, clock, pebs, ibs or spe", "NAME"},
        {"events", 'e', 0, G_OPTION_ARG_STRING, &events, "Read these counters at each sample",
         "A,B,..."},
        {"branches", 'b', 0, G_OPTION_ARG_NONE, &branches,
         "Record whole paths, even of a single thread", NULL},
        {"frequency", 'F', 0, G_OPTION_ARG_STRING, &frequency,
         "Sample each thread at this fixed rate", "HZ"},
        {"delay", 0, 0, G_OPTION_ARG_STRING, &delay, "Start sampling after this time", "TIME"},
        {"duration", 0, 0, G_OPTION_ARG_STRING, &duration, "Stop sampling after this time", "TIME"},
        {"line-size", 0, 0, G_OPTION_ARG_STRING, &line_size,
         "64, or 128 for lines that are fetched in pairs", "BYTES"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Leave out the closing line", NULL},
        {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, true);
    if (!operands)
        return EXIT_ERROR;
    if (!operands[0])
        return complain("record needs a command, as in: linesman record -- ./app");
    g_autofree char *executable = g_find_program_in_path(operands[0]);
    if (!executable)
        return complain("cannot run %s: there is no such executable", operands[0]);

    g_autofree char *config_path = config ? g_canonicalize_filename(config, NULL) : NULL;
    set_variable("LINESMAN_CONFIG", config_path);
    set_variable("LINESMAN_OUTPUT", output);
    set_variable("LINESMAN_SOURCE", source);
    set_variable("LINESMAN_EVENTS", events);
    set_variable("LINESMAN_BRANCHES", branches ? "true" : NULL);
    set_variable("LINESMAN_FREQUENCY", frequency);
    set_variable("LINESMAN_DELAY", delay);
    set_variable("LINESMAN_DURATION", duration);
    set_variable("LINESMAN_LINE_SIZE", line_size);
    set_variable("LINESMAN_QUIET", quiet ? "true" : NULL);
    struct settings settings;
    char file[PATH_MAX], real[PATH_MAX];
    struct settings_request request = {
        .app = path_basename(realpath(executable, real) ? real : executable),
        .alias = path_basename(executable)};
    if (!command_load_settings(request, &settings, file) || !command_preload_agent())
        return EXIT_ERROR;
    char explanation[EXPLANATION_SIZE];
    if (!named_source_works(&settings, explanation) ||
        !counters_choose(&(struct plan){0}, settings.events, 0, explanation))
        return complain("%s", explanation);
    if (!settings.enabled)
        complain("%s itself is not recorded, because enabled is false for it", request.app);
    /* All of the command's processes belong in this recording, whatever their own sections say. */
    if (*settings.output)
        set_variable("LINESMAN_OUTPUT", settings.output);
    /* Each process then chooses its own directory, and says which. */
    if (placeholders_are_used(settings.output))
        return end_like(run_to_end(executable, operands));
    placeholders_fill(settings.output, request.app, environ);
    return record(executable, operands, &settings);
}

const struct command RECORD_COMMAND = {
    "record", "-- COMMAND [ARGUMENT...]", "Run a command under the agent, and keep its exit status",
    "This does what LD_PRELOAD=libagent.so does, and checks the settings and the program first.\n\n"
    "Examples:\n"
    "  linesman record -- ./app --threads 4\n"
    "  linesman record -o ./recordings --delay 30s --duration 1min -- ./server\n",
    run};
