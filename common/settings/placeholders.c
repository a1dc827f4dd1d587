#include "common/settings/placeholders.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool has_other_than(const char *text, const char *letters) {
    for (; (text = strchr(text, '%')); text += 2) {
        if (!text[1] || !strchr(letters, text[1]))
            return true;
    }
    return false;
}

bool placeholders_are_valid(const char *text) {
    return !has_other_than(text, "ephr%");
}

bool placeholders_are_used(const char *text) {
    return has_other_than(text, "%");
}

static const char *rank_in(char *const *environment) {
    /* Slurm's comes last, because an mpirun inside a job leaves all its ranks with the job's. */
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};
    const char *rank = NULL;
    for (size_t i = 0; i < COUNT_OF(names) && !rank; i++)
        rank = environment_value(environment, names[i]);
    return rank ? rank : "none";
}

void placeholders_fill(char text[SETTING_TEXT_SIZE], const char *program,
                       char *const *environment) {
    if (!strchr(text, '%'))
        return;
    char pattern[SETTING_TEXT_SIZE], pid[16], *end = text;
    struct utsname machine = {0};
    memcpy(pattern, text, sizeof pattern);
    snprintf(pid, sizeof pid, "%d", getpid());
    uname(&machine);
    for (const char *at = pattern; *at && end < text + SETTING_TEXT_SIZE - 1; at++) {
        if (*at != '%' || !at[1] || *++at == '%') {
            *end++ = *at;
            continue;
        }
        const char *value = *at == 'e'   ? program
                            : *at == 'p' ? pid
                            : *at == 'h' ? machine.nodename
                                         : rank_in(environment);
        /* A value names no other directory. */
        for (const char *from = value; *from && end < text + SETTING_TEXT_SIZE - 1; from++)
            *end++ = *from == '/' || (from == value && *from == '.') ? '_' : *from;
    }
    *end = '\0';
}
