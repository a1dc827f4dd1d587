// Every thread drops its capabilities. Then no thread has any, and setgid() fails with EPERM.
#include "host.h"

#include <glob.h>
#include <linux/capability.h>
#include <sys/syscall.h>

static void *drop(void *unused) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    burn_ms(BURN_MS);
    CHECK(syscall(SYS_capset, &header, none) == 0);
    return unused;
}

static int count_capable_threads(void) {
    glob_t threads;
    int count = 0;
    CHECK(glob("/proc/self/task/*/status", 0, NULL, &threads) == 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *status = fopen(threads.gl_pathv[i], "r");
        for (char line[256]; status && fgets(line, sizeof line, status);)
            count += strncmp(line, "CapPrm:", 7) == 0 && strtoull(line + 7, NULL, 16) != 0;
        if (status)
            fclose(status);
    }
    globfree(&threads);
    return count;
}

int main(void) {
    run_pair(drop);
    drop(NULL);
    CHECK(count_capable_threads() == 0);
    CHECK(setgid(getgid() + 1) == -1 && errno == EPERM);
    puts("ok");
    return 0;
}
