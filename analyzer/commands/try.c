#include "analyzer/commands/interruption.h"
#include "analyzer/commands/side.h"
#include "analyzer/findings/analyse.h"
#include "analyzer/model/each.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/page.h"
#include "common/settings/sites.h"
#include "common/system/median.h"
#include "common/system/text.h"

#include <ftw.h>
#include <sys/wait.h>

#define DEFAULT_PAIRS 5
#define MOST_PAIRS 99
#define EXIT_NOTHING_TO_TRY 1
#define EXIT_TOO_LITTLE_DATA 3
/* It matches nothing, but costs the hooks as much as real sites do. */
#define NO_SITE "none+0x0"

struct trial {
    char **command;
    const char *folder;
    int status; /* of the program as it is */
    struct page page;
};

/* The program's input and output are left out, so that every run is the same. */
static bool run_quietly(char **command, char **environment, int *status) {
    g_autoptr(GError) error = NULL;
    if (!run_unless_interrupted(command, environment, status, &error))
        return error && !complain("%s", error->message);
    return !WIFSIGNALED(*status) || !complain("the program died of signal %d", WTERMSIG(*status));
}

static bool record(struct trial *trial, const char *name, const char *sites, int *status,
                   struct side *side) {
    g_autofree char *output = g_build_filename(trial->folder, name, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "/proc/self/exe", "record", "--quiet", "--output", output, "--",
                            NULL);
    g_strv_builder_addv(words, (const char **)trial->command);
    g_auto(GStrv) command = g_strv_builder_end(words),
                  environment = g_environ_setenv(g_get_environ(), "LINESMAN_ISOLATE", sites, TRUE);
    return run_quietly(command, environment, status) && g_file_test(output, G_FILE_TEST_IS_DIR) &&
           side_analyse(side, &(struct input_options){0}, (char *[]){output, NULL},
                        DEFAULT_LEAST_SHARE);
}

static bool has_several_blocks(const struct reported_line *line) {
    const struct object *first = NULL;
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (!access->object || access->object->kind != OBJECT_HEAP)
            continue;
        if (first && first->start != access->object->start)
            return true;
        first = access->object;
    }
    return false;
}

static void add_sites(struct trial *trial, const struct reported_line *line, GString *sites) {
    EACH_POINTER (struct reported_access, access, line->accesses) {
        const struct source_frame *site = user_frame(access->allocation);
        if (!site || !site->module || sites_include(sites->str, site->module, site->address) ||
            sites->len + strlen(site->module) + 24 > SETTING_TEXT_SIZE)
            continue;
        g_string_append_printf(sites, "%s%s+0x%lx", sites->len ? "," : "", site->module,
                               site->address);
        g_autofree char *place = frame_text(site);
        page_line(&trial->page, 0, 2);
        page_write(&trial->page, STYLE_PLAIN, "Giving whole lines to the blocks from %s", place);
    }
}

static char *choose_sites(struct trial *trial, const struct report *report) {
    GString *sites = g_string_new("");
    EACH_POINTER (struct finding, finding, report->findings) {
        EACH_POINTER (struct reported_line, line, finding->lines) {
            if (finding->kind == SHARING_FALSE && has_several_blocks(line))
                add_sites(trial, line, sites);
        }
    }
    return g_string_free(sites, !sites->len);
}

static bool has_same_status(const struct trial *trial, int status) {
    return status == trial->status ||
           !complain("the program exited with %d, and before with %d, so its times cannot be "
                     "compared. It may depend on where its blocks lie",
                     WEXITSTATUS(status), WEXITSTATUS(trial->status));
}

/* Returns 0 on failure. */
static uint64_t time_run(const struct trial *trial, const char *sites) {
    g_auto(GStrv) environment =
        g_environ_setenv(g_environ_setenv(g_get_environ(), "LINESMAN_ISOLATE", sites, TRUE),
                         "LINESMAN_ENABLED", "false", TRUE);
    int status = 0;
    uint64_t start = time_now();
    return run_quietly(trial->command, environment, &status) && has_same_status(trial, status)
               ? time_now() - start
               : 0;
}

static double false_share(const struct digest *digest) {
    double share = 0;
    EACH_ELEMENT (struct brief, brief, digest->briefs)
        share += brief->kind == SHARING_FALSE ? brief->share : 0;
    return share;
}

static bool measure(struct trial *trial, const char *sites, size_t pairs) {
    enum { PARTS = 10000 };
    uint64_t times[2][MOST_PAIRS], ratios[MOST_PAIRS] = {0};
    for (size_t pair = 0; pair < pairs; pair++) {
        /* Each goes first in turn. */
        for (size_t turn = pair; turn < pair + 2; turn++) {
            if (!(times[turn % 2][pair] = time_run(trial, turn % 2 ? sites : NO_SITE)))
                return false;
        }
        ratios[pair] = times[0][pair] * PARTS / times[1][pair];
    }
    struct page *page = &trial->page;
    double middle = (double)median(ratios, pairs) / PARTS, least = (double)ratios[0] / PARTS,
           most = (double)ratios[pairs - 1] / PARTS;
    page_line(page, 0, 2);
    page_write(page, least > 1 ? STYLE_GOOD : STYLE_CAUTION, "Measured speed-up: %.2f times",
               middle);
    page_write(page, STYLE_PLAIN, " (%.2f to %.2f in %zu pair%s of runs), from %.3f s to %.3f s.%s",
               least, most, pairs, PLURAL(pairs), (double)median(times[0], pairs) / SECOND,
               (double)median(times[1], pairs) / SECOND,
               least <= 1 && most >= 1 ? " That is within the noise." : "");
    return true;
}

static int try_sites(struct trial *trial, const char *given, size_t pairs) {
    SIDE before = {0};
    SIDE after = {0};
    int status = 0;
    if (!record(trial, "before", NO_SITE, &trial->status, &before))
        return EXIT_ERROR;
    if (before.report->conclusion == CONCLUSION_UNKNOWN) {
        complain("%s See: linesman report %s/before", before.report->doubt, trial->folder);
        return EXIT_TOO_LITTLE_DATA;
    }
    if (trial->status)
        complain("warning: the program exited with %d", WEXITSTATUS(trial->status));
    g_autofree char *sites = given ? g_strdup(given) : choose_sites(trial, before.report);
    if (!sites) {
        complain("%s No separate heap blocks were seen to share a line, so there is nothing to "
                 "try. See: linesman report %s/before",
                 before.report->headline, trial->folder);
        return EXIT_NOTHING_TO_TRY;
    }
    page_line(&trial->page, 0, 2);
    fflush(stdout);
    if (!record(trial, "after", sites, &status, &after) || !has_same_status(trial, status) ||
        !command_preload_agent() || !measure(trial, sites, pairs))
        return EXIT_ERROR;
    char quoted[2 * SETTING_TEXT_SIZE];
    page_line(&trial->page, 0, 2);
    page_write(&trial->page, STYLE_PLAIN,
               "False sharing took %.0f%% of the CPU time, and then %.0f%%%s.",
               100 * false_share(before.digest), 100 * false_share(after.digest),
               after.digest->doubt ? ", on too little data" : "");
    page_line(&trial->page, 0, 2);
    page_write(&trial->page, STYLE_FAINT,
               "The setting was LINESMAN_ISOLATE=%s. The recordings are in %s.",
               shell_quote(sites, quoted, sizeof quoted), trial->folder);
    page_line(&trial->page, 0, 0);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* The recordings are kept only if the user has been told where they are. */
static int try_in_new_folder(char **command, const char *sites, size_t pairs) {
    enum { MOST_OPEN = 8 };
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("linesman-try-XXXXXX", &error);
    if (!folder)
        return complain("%s", error->message);
    int status = try_sites(&(struct trial){command, folder, 0, page_open(stdout)}, sites, pairs);
    fflush(stdout);
    if (interruption_is_pending() || status == EXIT_ERROR)
        nftw(folder, remove_entry, MOST_OPEN, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return status;
}

static int run(const struct command *command, char **arguments) {
    g_autofree char *sites = NULL;
    int pairs = DEFAULT_PAIRS;
    const GOptionEntry options[] = {{"runs", 'n', 0, G_OPTION_ARG_INT, &pairs,
                                     "Time this many runs each way (default 5)", "COUNT"},
                                    {"isolate", 0, 0, G_OPTION_ARG_FILENAME, &sites,
                                     "These allocation sites or all, and not the ones found",
                                     "SITES"},
                                    {0}};
    g_auto(GStrv) operands = command_parse(command, arguments, options, true);
    if (!operands)
        return EXIT_ERROR;
    if (!operands[0])
        return complain("try needs a command, as in: linesman try -- ./app");
    if (pairs < 1 || pairs > MOST_PAIRS)
        return complain("bad value '%d' for --runs; expected 1 to %d", pairs, MOST_PAIRS);
    if (sites && (!*sites || !sites_are_valid(sites)))
        return complain("bad value '%s' for --isolate; expected all, or sites such as app+0x1a2b",
                        sites);
    interruption_defer();
    int status = try_in_new_folder(operands, sites, (size_t)pairs);
    interruption_allow();
    return status;
}

const struct command TRY_COMMAND = {
    "try", "-- COMMAND [ARGUMENT...]",
    "Measure what separating heap blocks gains, without a rebuild",
    "It records the command, has the agent give whole cache lines "
    "to the heap blocks that collide, and\n"
    "times it both ways. By default that is 12 runs, with no input "
    "and with standard output discarded.\n"
    "The exit status is 1 if no heap blocks collide, and 3 if there is too little data.\n\n"
    "Examples:\n"
    "  linesman try -- ./app --threads 4\n"
    "  linesman try --isolate all --runs 9 -- ./app\n",
    run};
