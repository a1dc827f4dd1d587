#include "analyzer/commands/command.h"
#include "analyzer/views/page.h"
#include "common/perf/calibration.h"
#include "common/perf/counters.h"
#include "common/perf/memory_sources.h"
#include "common/perf/pmu.h"
#include "common/perf/trial.h"
#include "common/recording/home.h"
#include "common/settings/keys.h"
#include "common/settings/placeholders.h"
#include "common/system/files.h"

#include <sched.h>
#include <sys/resource.h>

#include <unistd.h>

#define EXIT_CANNOT_RECORD 1
#define TEXT_COLUMN 24

enum health { HEALTHY, NOTE, BROKEN };

struct doctor {
    struct page page;
    bool broken, bad_settings;
};

PRINTF_LIKE(4)
static void say(struct doctor *doctor, enum health health, const char *subject, const char *format,
                ...) {
    static const char *const marks[] = {"ok", "note", "FAIL"};
    static const enum style styles[] = {STYLE_GOOD, STYLE_CAUTION, STYLE_BAD};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_line(&doctor->page, 0, TEXT_COLUMN);
    page_write(&doctor->page, styles[health], "%s", marks[health]);
    page_pad(&doctor->page, 6);
    page_write(&doctor->page, STYLE_STRONG, "%s", subject);
    page_pad(&doctor->page, TEXT_COLUMN);
    page_write(&doctor->page, STYLE_PLAIN, "%s", text);
    doctor->broken |= health == BROKEN;
}

static void check_locked_memory(struct doctor *doctor, const struct permissions *permissions) {
    uint64_t allowance = (uint64_t)file_read_number("/proc/sys/kernel/perf_event_mlock_kb", 0) *
                         KIB * g_get_num_processors();
    uint64_t rings = (allowance + MIN(permissions->locked_memory_limit, 1024 * MIB)) /
                     (RING_SIZE + (uint64_t)getpagesize());
    if (permissions->locks_freely || permissions->locked_memory_limit == RLIM_INFINITY)
        say(doctor, HEALTHY, "locked memory", "no limit");
    else
        say(doctor, rings >= 2ULL * g_get_num_processors() + 48 ? HEALTHY : NOTE, "locked memory",
            "the limit of %lu KiB has room for %lu busy threads at a time; ulimit -l raises it",
            permissions->locked_memory_limit / KIB, rings);
}

static void check_sampling(struct doctor *doctor) {
    char explanation[EXPLANATION_SIZE];
    if (!sampling_works(explanation)) {
        say(doctor, BROKEN, "clock samples", "%s", explanation);
        return;
    }
    struct permissions permissions;
    permissions_read(&permissions);
    say(doctor, HEALTHY, "clock samples", "work for uid %u at kernel.perf_event_paranoid=%ld",
        geteuid(), permissions.paranoid);
    int64_t cost = watchpoint_measure_cost();
    if (cost < 0) {
        refusal_explain(REFUSED_WATCHPOINT, (int)-cost, explanation);
        say(doctor, NOTE, "watchpoints", "%s; without them only the worst false sharing is found",
            explanation);
    } else {
        say(doctor, HEALTHY, "watchpoints", "work; a hit costs %.1f microseconds",
            (double)cost / MICROSECOND);
    }
    check_locked_memory(doctor, &permissions);
}

static void check_machine(struct doctor *doctor) {
    cpu_set_t allowed;
    int cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                   : (int)g_get_num_processors();
    if (cpus > 1)
        say(doctor, HEALTHY, "CPUs", "%d", cpus);
    else
        say(doctor, NOTE, "CPUs",
            "1, and false sharing takes two; widen the affinity or the container's cpuset");
    struct settings settings;
    struct pmu pmus[MOST_CORE_PMUS];
    char reason[EXPLANATION_SIZE];
    settings_init(&settings);
    enum source source = memory_source_choose(&(struct plan){0}, &settings, reason);
    if (source != SOURCE_CLOCK)
        say(doctor, HEALTHY, "PMU", "%s works, and adds cache levels and latencies",
            source_title(source));
    else
        say(doctor, pmu_find_cores(PMU_DIRECTORY, pmus) ? NOTE : HEALTHY, "PMU",
            "%s. Findings need none; only cache levels and latencies do", reason);
}

static void check_installation(struct doctor *doctor) {
    g_autofree char *agent = command_find_agent();
    say(doctor, agent ? HEALTHY : BROKEN, "agent", "%s",
        agent ? agent : "libagent.so is missing; it belongs in the same directory as linesman");
    struct settings settings;
    char file[PATH_MAX], home[HOME_PATH_SIZE], explanation[SETTING_TEXT_SIZE + 128];
    page_line(&doctor->page, 0, 0);
    fflush(stdout);
    doctor->bad_settings = !command_load_settings((struct settings_request){0}, &settings, file);
    if (doctor->bad_settings)
        say(doctor, BROKEN, "settings", "have the faults listed above");
    else if (!named_source_works(&settings, explanation) ||
             !counters_choose(&(struct plan){0}, settings.events, 0, explanation))
        say(doctor, BROKEN, "settings", "%s", explanation);
    else
        say(doctor, settings.enabled ? HEALTHY : NOTE, "settings", "%s%s",
            *file ? file : "no file; the defaults apply",
            settings.enabled ? "" : "; enabled is false by default");
    home_path(home);
    placeholders_fill(settings.output, "PROGRAM", environ);
    int error = recording_check_output(settings.output);

    recording_explain_failure(settings.output, error, explanation, sizeof explanation);
    if (error)
        say(doctor, BROKEN, "recordings", "%s", explanation);
    else
        say(doctor, HEALTHY, "recordings", "go to %s", *settings.output ? settings.output : home);
}

static int run(const struct command *command, char **arguments) {
    g_auto(GStrv) operands = command_parse(command, arguments, (const GOptionEntry[]){{0}}, false);
    if (!operands)
        return EXIT_ERROR;
    if (operands[0])
        return complain("doctor takes no arguments");
    struct doctor doctor = {.page = page_open(stdout)};
    check_sampling(&doctor);
    check_machine(&doctor);
    check_installation(&doctor);
    page_gap(&doctor.page);
    page_write(&doctor.page, doctor.broken ? STYLE_BAD : STYLE_GOOD, "%s",
               doctor.broken ? "linesman cannot record here until what failed is put right."
                             : "linesman can record here. Next: linesman record -- ./app");
    page_line(&doctor.page, 0, 0);
    return doctor.bad_settings ? EXIT_ERROR : doctor.broken ? EXIT_CANNOT_RECORD : 0;
}

const struct command DOCTOR_COMMAND = {
    "doctor", "", "Say what this machine and user can sample, and how to get more",
    "The exit status is 0 if recording works, 1 if it does not, and 2 for faulty settings.\n\n"
    "Examples:\n"
    "  linesman doctor\n"
    "  sudo -u postgres linesman doctor\n",
    run};
