/* Gives whatever a fuzzed reader makes to every analysis and view. */
#pragma once

#include "analyzer/findings/analyse.h"
#include "analyzer/model/store.h"
#include "analyzer/views/c2c/text.h"
#include "analyzer/views/json.h"
#include "analyzer/views/text.h"

static struct c2c_tally *fuzz_tally;

static inline void fuzz_take(void *profile, const struct event *event) {
    c2c_tally_add(fuzz_tally, event);
    store_event(profile, event);
}

static inline struct sink fuzz_sink(struct profile *profile) {
    /* Reading binaries is libdw's business, and would take nearly all of the time. */
    profile->symfs = "/nonexistent";
    fuzz_tally = c2c_tally_new(profile, (struct tally_options){LINE_SIZE, BY_CODE | BY_TID, true});
    return (struct sink){fuzz_take, profile};
}

/* Frees the profile. `variant` chooses among the options. */
static inline void fuzz_finish(struct profile *profile, size_t variant) {
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    store_finish(profile);
    for (guint i = 1; i < profile->modules->len; i++)
        ((struct module *)profile->modules->pdata[i])->file = NULL;
    struct report *report =
        analyse(profile, (struct options){.line_size = variant % 2 ? LONGEST_LINE : 0,
                                          .latent = true,
                                          .by_type = variant % 8 == 0});
    report_write_text(report,
                      &(struct page){.stream = nowhere, .colour = true, .width = PAGE_WIDTH});
    report_write_json(report, nowhere);
    struct ranking *ranking =
        ranking_new(fuzz_tally, report->namer, variant % (SORT_BEST + 1), variant % 3);
    c2c_write_statistics(ranking, nowhere);
    c2c_write_tables(ranking, &(struct c2c_display){variant % 3, false, true}, nowhere);
    ranking_free(ranking);
    c2c_tally_free(fuzz_tally);
    report_free(report);
    profile_free(profile);
}
