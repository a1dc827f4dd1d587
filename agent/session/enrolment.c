#include "agent/session/enrolment.h"

#include "agent/base/say.h"
#include "agent/session/repeats.h"
#include "agent/threads/scheduling.h"
#include "common/perf/calls.h"
#include "common/perf/counters.h"
#include "common/perf/trial.h"
#include "common/recording/family.h"
#include "common/recording/guests.h"
#include "common/recording/home.h"
#include "common/settings/placeholders.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <unistd.h>

static struct family family;
static bool said_closing_line;

static void keep_first_fault(void *first, const char *message) {
    if (!*(char *)first)
        snprintf(first, SETTINGS_MESSAGE_SIZE, "%s", message);
}

static void identify(struct subject *subject) {
    subject->pid = getpid();
    subject->parent_pid = getppid();
    subject->start_time = time_now();
    subject->totals = (struct totals){.cpu_time_before = clock_read(CLOCK_PROCESS_CPUTIME_ID)};
    subject->early_ring = (struct ring){0};
    subject->suspended = false;
    subject->write_error = subject->start_error = 0;
}

static void find_executable(char path[PATH_MAX]) {
    const char *as_run = (const char *)getauxval(AT_EXECFN);
    /* With no interpreter loaded, the program was started as an argument of ld.so. */
    if (!getauxval(AT_BASE) || !link_read(AT_FDCWD, "/proc/self/exe", path, PATH_MAX))
        path_make_absolute(as_run ? as_run : "", path, PATH_MAX);
}

static void found_recording(const struct subject *subject, const char *output) {
    int error = recording_create(output, path_basename(subject->executable), family.recording);
    family.founder = true;
    if (error) {
        char explanation[SETTING_TEXT_SIZE + 128];
        recording_explain_failure(output, error, explanation, sizeof explanation);
        say("%s", explanation);
        family.recording[0] = '\0';
    }
}

static void choose_directory(struct subject *subject) {
    memcpy(subject->directory, *family.guest_directory ? family.guest_directory : family.recording,
           sizeof subject->directory);
}

static bool refuse(const struct subject *subject, const char *explanation) {
    recording_add_problem(subject->directory, PROBLEM_SAMPLING_REFUSED, explanation);
    if (family.founder)
        say("not recording: %s", explanation);
    else
        recording_add_problem(subject->directory, PROBLEM_NOT_STARTED, explanation);
    said_closing_line = true;
    return false;
}

bool enrol(struct subject *subject, int argument_count, char *const *environment) {
    struct settings *settings = &subject->settings;
    char file[PATH_MAX], first_fault[SETTINGS_MESSAGE_SIZE] = "";
    identify(subject);
    find_executable(subject->executable);
    struct settings_request request = {.app = path_basename(subject->executable),
                                       .alias = path_basename((const char *)getauxval(AT_EXECFN)),
                                       .environment = environment,
                                       .complain = keep_first_fault,
                                       .context = first_fault};
    unsigned faults = settings_load(&request, settings, file);
    if (strcmp(request.app, "linesman") == 0)
        *settings = (struct settings){0};
    if (!settings->enabled)
        return false;
    placeholders_fill(settings->output, request.app, environment);

    bool joined = family_find(settings->output, environment, &family);
    if (joined && !*family.recording)
        return false;
    char explanation[EXPLANATION_SIZE];
    if (!file_calls_work(explanation)) {
        say("not recording: %s", explanation);
        return false;
    }
    prctl(PR_GET_NAME, subject->first_name);
    if (!joined) {
        if (faults)
            say("%s (ignored%s)", first_fault,
                faults > 1 ? "; linesman config lists the rest" : "");
        found_recording(subject, settings->output);
    }
    subject->dormant = !family.founder && !settings_sample_one_thread(settings) &&
                       repeats_look_up(family.recording, subject->executable, argument_count);
    /* Its children can find an earlier ancestor. */
    if (!subject->dormant)
        family_enter(settings->output, &family, subject->pid);
    choose_directory(subject);
    subject->sampling_starts = subject->start_time + settings->delay;
    subject->sampling_ends =
        settings->duration ? subject->sampling_starts + settings->duration : UINT64_MAX;
    if (!*family.recording)
        return false;
    if (!system_calls_work(explanation) || !named_source_works(settings, explanation))
        return refuse(subject, explanation);
    if (family.founder && *settings->events &&
        !counters_choose(&(struct plan){0}, settings->events, 0, explanation))
        say("recording without counters: %s", explanation);
    return true;
}

bool enrol_forked_child(struct subject *subject) {
    identify(subject);
    family.founder = false;
    if (subject->on_probation) {
        budget_init(&subject->budget, &subject->settings);
        return true;
    }
    /* After a chroot, nothing is to be created in the new root. */
    if (access(subject->directory, F_OK) != 0)
        return false;
    family_enter(subject->settings.output, &family, subject->pid);
    return enrolment_start_sampling(subject);
}

bool enrolment_start_sampling(struct subject *subject) {
    char explanation[EXPLANATION_SIZE];
    budget_init(&subject->budget, &subject->settings);
    if (!subject->dormant &&
        !ring_start_alone(&subject->early_ring, budget_period(&subject->budget), explanation))
        return refuse(subject, explanation);
    subject->started_on_one_cpu = scheduling_only_cpu(0);
    /* Its samples would have no counters. */
    if (subject->start_time < subject->sampling_starts || *subject->settings.events)
        ring_unmap(&subject->early_ring);
    return true;
}

void enrolment_admit_user(struct subject *subject, uid_t user) {
    family.guest_directory[0] = '\0';
    if (user && calls_are_safe(CALLS_FOR_OTHER_USERS) &&
        recording_admit_user(family.recording, user, family.guest_directory))
        say("uid %u cannot reach %s, which gets a link to its samples in %s", user,
            family.recording, family.guest_directory);
    choose_directory(subject);
}

void enrolment_follow_user(struct subject *subject) {
    int directory = *family.guest_directory ? directory_open_own(subject->directory, false) : -1;
    if (directory >= 0) {
        close(directory);
    } else {
        family.guest_directory[0] = '\0';
        found_recording(subject, "");
        if (*family.recording)
            say("uid %u cannot reach %s; the recording continues in %s", geteuid(),
                subject->directory, family.recording);
        choose_directory(subject);
    }
    /* A program that it runs from now on looks for its family in the new user's home. */
    family_enter(subject->settings.output, &family, subject->pid);
}

static bool is_full(const struct subject *subject) {
    char marker[PATH_MAX + sizeof FULL_FILE];
    snprintf(marker, sizeof marker, "%s/" FULL_FILE, subject->directory);
    return access(marker, F_OK) == 0;
}

void enrolment_say_closing_line(const struct subject *subject) {
    static char quoted[2 * PATH_MAX];
    if (!family.founder || !*family.recording || said_closing_line)
        return;
    said_closing_line = true;
    shell_quote(family.recording, quoted, sizeof quoted);
    if (subject->write_error)
        say("cannot write all of the recording %s: %s", quoted, error_text(subject->write_error));
    else if (!subject->settings.quiet)
        say("recorded %s%s; next: linesman report %s", path_basename(subject->executable),
            is_full(subject) ? " until max_size was reached" : "", quoted);
}

void enrolment_leave(const struct subject *subject, bool sandboxed) {
    char explanation[EXPLANATION_SIZE];
    enum problem problem = PROBLEM_NOT_STARTED;
    if (subject->lacks_private_descriptors)
        refusal_explain_filter("close_range", explanation);
    else if (subject->start_error)
        snprintf(explanation, sizeof explanation, "the agent could not start its thread: %s",
                 error_text(subject->start_error));
    else if (sandboxed && !subject->totals.samples)
        snprintf(explanation, sizeof explanation,
                 "%.60s installed a seccomp filter that forbids the agent's system calls",
                 path_basename(subject->executable));
    else
        problem = PROBLEM_NONE;
    if (problem)
        recording_add_problem(subject->directory, problem, explanation);
    else if (family.founder && time_now() < subject->sampling_starts)
        recording_add_problem(subject->directory, PROBLEM_ENDED_IN_DELAY,
                              "the program ended before the delay was over");
    /* The founder's link stays for the programs that later exit handlers run, as LeakSanitizer's
     * does its symbolizer. */
    if (sandboxed) {
        family.recording[0] = '\0';
        family_enter(subject->settings.output, &family, subject->pid);
    } else if (!family.founder && !subject->on_probation) {
        family_leave(subject->settings.output, subject->pid);
    }
}
