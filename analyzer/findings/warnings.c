#include "analyzer/findings/warnings.h"

#include "analyzer/model/each.h"

#define MOST_LISTED 5

void warn(GPtrArray *warnings, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void warn_of_binaries(GPtrArray *warnings, const struct namer *namer) {
    static const char *const faults[] = {
        [BINARY_SYMBOLS_ONLY] = "has no debug information, so its fields and source lines cannot "
                                "be named. Build it with -g, or install its debug symbols",
        [BINARY_ZSTD_DEBUG_INFO] = "has zstd-compressed debug information, which this libdw cannot "
                                   "read. Build it with -gz=zlib",
        [BINARY_MISSING] =
            "is missing or unreadable, so nothing in it is named. If it is elsewhere, use --symfs",
        [BINARY_CHANGED] = "has been rebuilt since the recording, or is another machine's, so "
                           "nothing in it is named. Record again, or use --symfs"};
    unsigned count = 0;
    EACH_POINTER (struct binary, binary, namer_binaries(namer)) {
        if (binary && binary->module->file && faults[binary->state] &&
            !(binary->state == BINARY_SYMBOLS_ONLY && binary->module->runtime) &&
            count++ < MOST_LISTED)
            warn(warnings, "%s %s.", binary->module->file, faults[binary->state]);
    }
    if (count > MOST_LISTED)
        warn(warnings, "Names are incomplete in %u more of its files.", count - MOST_LISTED);
}

static void warn_of_endings(GPtrArray *warnings, const struct profile *profile) {
    bool ended[PROCESS_SANDBOXED + 1] = {[PROCESS_SIZE_CAP_REACHED] = profile->full};
    EACH_POINTER (struct process, process, profile->processes) {
        if (process->status.state < COUNT_OF(ended))
            ended[process->status.state] = true;
    }
    if (ended[PROCESS_SIZE_CAP_REACHED])
        warn(warnings, "The recording reached max_size and stopped early.");
    else if (ended[PROCESS_RECORDING])
        warn(warnings, "A process is still running, was killed or called exec, so up to a quarter "
                       "of a second of it is missing.");
    if (ended[PROCESS_DURATION_REACHED])
        warn(warnings, "The recording stopped when its duration was over.");
    if (ended[PROCESS_SANDBOXED])
        warn(warnings, "The recording stopped when the program installed a seccomp filter that "
                       "forbids the agent's system calls.");
}

void warn_of_recording(GPtrArray *warnings, const struct profile *profile,
                       const char *already_said) {
    static const char *const effects[PROBLEM_END] = {
        [PROBLEM_SAMPLING_REFUSED] = "Some threads could not be sampled",
        [PROBLEM_WATCHPOINTS_REFUSED] = "Some lines could not be watched",
        [PROBLEM_NO_UNWINDER] = "Instructions could not be decoded",
        [PROBLEM_MEMORY_UNREADABLE] = "Instructions could not be decoded",
        [PROBLEM_WRITE_FAILED] = "Samples are missing",
        [PROBLEM_NOT_STARTED] = "A process was not sampled",
        [PROBLEM_COUNTERS_REFUSED] = "No counters were read",
        [PROBLEM_HARDWARE_REFUSED] = "Some hardware samples are missing",
        [PROBLEM_ENDED_IN_DELAY] = "A process was not sampled",
        [PROBLEM_LIMIT_REACHED] = "A process was not followed whole",
        [PROBLEM_HEAP_UNSEEN] = "Some heap blocks are not named"};
    for (guint i = 0; i < MIN(profile->damage->len, MOST_LISTED); i++)
        warn(warnings, "The recording is incomplete: %s.", (char *)profile->damage->pdata[i]);
    if (profile->damage->len > MOST_LISTED)
        warn(warnings, "%u more of its files are damaged.", profile->damage->len - MOST_LISTED);
    for (int problem = 0; problem < PROBLEM_END; problem++) {
        const char *cause = profile->problems[problem];
        if (cause && effects[problem] && !(already_said && strstr(already_said, cause)))
            warn(warnings, "%s: %s.", effects[problem], cause);
    }
    if (profile->lost_samples)
        warn(warnings, "%lu sample%s lost.", profile->lost_samples,
             profile->lost_samples == 1 ? " was" : "s were");
    if (profile->throttlings)
        warn(warnings,
             "The kernel throttled sampling %lu time%s, so some stretches have no samples.",
             profile->throttlings, profile->throttlings == 1 ? "" : "s");
    warn_of_endings(warnings, profile);
}
