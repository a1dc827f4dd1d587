// confine ACTION CALL [COMMAND...]: installs a seccomp filter that answers one system call with
// "kill" or with an errno, then runs the command. Without one it filters all its threads in
// mid-run.
#include "../hosts/host.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {{"perf_event_open", SYS_perf_event_open},
                 {"process_vm_readv", SYS_process_vm_readv},
                 {"close_range", SYS_close_range},
                 {"ioctl", SYS_ioctl},
                 {"mkdirat", SYS_mkdirat},
                 {"prctl", SYS_prctl},
                 {"sched_setattr", SYS_sched_setattr},
                 {"fchownat", SYS_fchownat},
                 {"reboot", SYS_reboot},
                 {"clone", SYS_clone}};
    CHECK(argc > 2);
    int call = 0;
    while (strcmp(calls[call].name, argv[2]) != 0)
        CHECK(++call < COUNT(calls));
    unsigned action = strcmp(argv[1], "kill") == 0
                          ? SECCOMP_RET_KILL_PROCESS
                          : SECCOMP_RET_ERRNO | (unsigned)strtoul(argv[1], NULL, 10);
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[call].number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    if (argc == 3)
        run_pair(burner);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){COUNT(code), code}) == 0);
    if (argc > 3)
        return execvp(argv[3], argv + 3);
    pid_t child = fork();
    run_pair(burner);
    if (child)
        printf("child %d\n", reap(child));
    return 0;
}
