#include "common/perf/refusal.h"

#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

bool process_may_be_filtered(void) {
    static const char key[] = "\nSeccomp:\t";
    int fd = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    /* In parts, because the list of groups comes first and can be of any length. */
    char text[2 * KIB], mode = '\0';
    size_t matched = 0;
    ssize_t size = 0;
    while (!mode && (size = read(fd, text, sizeof text)) > 0) {
        for (const char *at = text; at < text + size && !mode; at++) {
            if (matched == strlen(key))
                mode = *at;
            matched = *at == key[matched] ? matched + 1 : *at == key[0];
        }
    }
    close(fd);
    /* A kernel without seccomp has no such line. */
    return mode ? mode != '0' : size < 0;
}

static bool locks_freely(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    return syscall(SYS_capget, &header, sets) == 0 &&
           (sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK));
}

void permissions_read(struct permissions *permissions) {
    struct rlimit locked = {0, 0};
    getrlimit(RLIMIT_MEMLOCK, &locked);
    *permissions = (struct permissions){
        .paranoid = file_read_number("/proc/sys/kernel/perf_event_paranoid", PARANOID_UNKNOWN),
        .locks_freely = locks_freely(),
        .filtered = process_may_be_filtered(),
        .locked_memory_limit = locked.rlim_cur};
}

void refusal_explain_filter(const char *call, char explanation[EXPLANATION_SIZE]) {
    snprintf(explanation, EXPLANATION_SIZE,
             "a seccomp filter forbids %s; %s, or give a systemd service SystemCallFilter=%s", call,
             strcmp(call, "perf_event_open") == 0 ? "start a container with --cap-add PERFMON"
                                                  : "allow it in the container's profile",
             call);
}

static void explain_event(int error, const struct permissions *permissions, char *text) {
    bool denied = error == EACCES || error == EPERM;
    /* The kernel's own check gives EACCES. Docker's filter gives EPERM, and Podman's ENOSYS. */
    if (permissions->filtered && (error == EPERM || error == ENOSYS))
        refusal_explain_filter("perf_event_open", text);
    else if (denied && permissions->paranoid > 2)
        snprintf(text, EXPLANATION_SIZE,
                 "kernel.perf_event_paranoid is %ld, which forbids perf events to ordinary users; "
                 "run: sudo sysctl kernel.perf_event_paranoid=2",
                 permissions->paranoid);
    else if (denied)
        snprintf(text, EXPLANATION_SIZE,
                 "%s denies perf events; allow perf_event_open in its policy",
                 permissions->filtered ? "a seccomp filter, SELinux or AppArmor"
                                       : "SELinux, AppArmor or another security module");
    else if (error == ENOSYS || error == ENOENT || error == ENODEV)
        snprintf(text, EXPLANATION_SIZE,
                 "this kernel or sandbox has no perf events; use a Linux kernel built with "
                 "CONFIG_PERF_EVENTS");
    else if (error == EMFILE)
        snprintf(text, EXPLANATION_SIZE, "no descriptor is free for a perf event; raise ulimit -n");
    else
        snprintf(text, EXPLANATION_SIZE, "perf_event_open failed: %s; run: linesman doctor",
                 error_text(error));
}

void refusal_explain_for(const struct permissions *permissions, enum refused_step step, int error,
                         char explanation[EXPLANATION_SIZE]) {
    if (step == REFUSED_RING && error == EPERM)
        snprintf(explanation, EXPLANATION_SIZE,
                 "the locked-memory limit of %" PRIu64 " KiB leaves no room for a sample buffer; "
                 "raise it with ulimit -l 8192, or in Docker --ulimit memlock=8388608",
                 permissions->locked_memory_limit / KIB);
    else if (step == REFUSED_CONTROL)
        refusal_explain_filter("ioctl", explanation);
    else if (step == REFUSED_RING)
        snprintf(explanation, EXPLANATION_SIZE, "cannot map a sample buffer: %s",
                 error_text(error));
    else if (step == REFUSED_WATCHPOINT && error == ENOSPC)
        snprintf(explanation, EXPLANATION_SIZE,
                 "the debug registers are taken; remove the debugger's hardware watchpoints");
    else if (step == REFUSED_WATCHPOINT && (error == ENOENT || error == EOPNOTSUPP))
        snprintf(explanation, EXPLANATION_SIZE,
                 "this kernel or hypervisor has no hardware watchpoints");
    else
        explain_event(error, permissions, explanation);
}

void refusal_explain(enum refused_step step, int error, char explanation[EXPLANATION_SIZE]) {
    struct permissions permissions;
    permissions_read(&permissions);
    refusal_explain_for(&permissions, step, error, explanation);
}
