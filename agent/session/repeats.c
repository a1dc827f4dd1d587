#include "agent/session/repeats.h"

#include "common/system/files.h"
#include "linesman/format.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The count is a file's size, which takes no room on disk. */
enum { ENOUGH_LONE_RUNS = 2, NEEDS_COLLECTOR };

static char directory[PATH_MAX], name[24];
static off_t count = NEEDS_COLLECTOR;

bool repeats_look_up(const char *recording, const char *executable, int argument_count) {
    char path[sizeof directory + sizeof name];
    struct stat file;
    snprintf(directory, sizeof directory, "%s/" PROGRAMS_DIRECTORY, recording);
    snprintf(name, sizeof name, "%016" PRIx64,
             hash_text((uint64_t)argument_count, executable, strlen(executable)));
    snprintf(path, sizeof path, "%s/%s", directory, name);
    count = stat(path, &file) == 0 ? file.st_size : 0;
    return count == ENOUGH_LONE_RUNS;
}

void repeats_note(bool needs_collector) {
    bool is_news = count < (needs_collector ? NEEDS_COLLECTOR : ENOUGH_LONE_RUNS);
    count = NEEDS_COLLECTOR;
    int parent = is_news ? directory_open_own(directory, true) : -1;
    if (parent < 0)
        return;
    int fd = file_open_private(parent, name, O_WRONLY);
    close(parent);
    if (fd < 0)
        return;
    off_t latest = lseek(fd, 0, SEEK_END);
    if (needs_collector || latest < ENOUGH_LONE_RUNS)
        (void)!ftruncate(fd, needs_collector ? NEEDS_COLLECTOR : latest + 1);
    close(fd);
}
