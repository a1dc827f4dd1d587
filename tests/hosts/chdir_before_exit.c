// After chdir and clearenv no agent file may appear in the new directory, even from an exiting
// child.
#include "host.h"
#include <dirent.h>

/* Empties the current directory and says how many entries it held. */
static int remove_strays(void) {
    DIR *dir = opendir(".");
    int strays = 0;
    CHECK(dir != NULL);
    for (struct dirent *entry; (entry = readdir(dir));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        strays++;
        remove(entry->d_name);
    }
    closedir(dir);
    return strays;
}

int main(void) {
    char path[] = "/tmp/host-chdir-XXXXXX";
    CHECK(mkdtemp(path) && chdir(path) == 0 && clearenv() == 0);
    run_pair(burner);
    pid_t child = fork();
    if (child == 0) {
        burn_ms(20);
        return 0;
    }
    CHECK(reap(child) == 0);
    printf("stray files %d\n", remove_strays());
    printf("directory removed %d\n", rmdir(path) == 0);
    burn_ms(20); /* exit from a directory that no longer exists */
    return 0;
}
