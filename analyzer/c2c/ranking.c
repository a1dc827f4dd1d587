#include "analyzer/c2c/ranking.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/data.h"
#include "analyzer/naming/shape.h"

#define LEAST_SHARE 0.001
/* Where the cost is spread so evenly that no line has that share. */
#define SHOWN_ANYWAY 20
/* Fewer samples may be strays, and must not hide a far costlier line. */
#define LEAST_TO_SORT_ON 10
#define FAR_COSTLIER 4

const struct sort_kind SORT_KINDS[SORT_COUNT] = {
    [SORT_TOTAL_HITM] = {"tot", "Total HITMs", ANY_HITM},
    [SORT_LOCAL_HITM] = {"lcl", "Local HITMs", IN(LOCAL_HITM)},
    [SORT_REMOTE_HITM] = {"rmt", "Remote HITMs", IN(REMOTE_HITM)},
    [SORT_PEER] = {"peer", "Peer Snoop", ANY_PEER},
    [SORT_LLC] = {"llc", "LLC hits by several threads", IN(LLC) | IN(REMOTE_HIT)},
    [SORT_COST] = {"time", "CPU time", 0}};

uint64_t sort_value(enum c2c_sort sort, const struct tally *tally) {
    return sort == SORT_COST ? tally->cost : tally_count(tally, SORT_KINDS[sort].counts);
}

/* A snoop shows that another core had the line. The other figures show nothing of the kind. */
static bool needs_several_threads(enum c2c_sort sort) {
    return sort >= SORT_LLC;
}

bool sort_has_data(const struct ranking *ranking, enum c2c_sort sort) {
    return needs_several_threads(sort) ? ranking->coverage[sort].samples
                                       : sort_value(sort, &ranking->tally->total);
}

/* A line that has one thread and no snoop is in no sort's coverage, and most lines are such. */
static void survey(struct ranking *ranking) {
    const struct c2c_tally *tally = ranking->tally;
    EACH_POINTER (struct line_entry, entry, tally->lines) {
        if (!entry->several_threads && !entry->snooped)
            continue;
        struct tally line = c2c_line_tally(tally, entry);
        bool may_be_written = line.counts[COUNT_STORES] || !tally->total.counts[COUNT_STORES];
        for (enum c2c_sort sort = 0; sort < SORT_COUNT; sort++) {
            struct sort_coverage *coverage = &ranking->coverage[sort];
            uint64_t value = entry->several_threads || !needs_several_threads(sort)
                                 ? sort_value(sort, &line)
                                 : 0;
            coverage->samples += value;
            if (value)
                coverage->listed_cost += line.cost;
            else if (entry->several_threads && may_be_written)
                coverage->missed_cost = MAX(coverage->missed_cost, line.cost);
        }
    }
}

static bool misses_hot_line(const struct sort_coverage *coverage) {
    return coverage->missed_cost > FAR_COSTLIER * coverage->listed_cost;
}

static bool is_worth_sorting_on(const struct ranking *ranking, enum c2c_sort sort) {
    const struct sort_coverage *coverage = &ranking->coverage[sort];
    return sort_has_data(ranking, sort) &&
           (coverage->samples >= LEAST_TO_SORT_ON || !misses_hot_line(coverage));
}

static enum c2c_sort best_sort(const struct ranking *ranking) {
    enum c2c_sort sort =
        sort_has_data(ranking, SORT_REMOTE_HITM) ? SORT_TOTAL_HITM : SORT_LOCAL_HITM;
    while (sort < SORT_COST && !is_worth_sorting_on(ranking, sort))
        sort++;
    return sort;
}

static char *explain_sort(const struct ranking *ranking, enum c2c_sort wanted) {
    static const char *const reasons[SORT_COUNT] = {
        [SORT_LOCAL_HITM] = "There are no remote HITMs",
        [SORT_PEER] = "There are no HITMs",
        [SORT_LLC] = "There are no HITMs or peer snoops",
        [SORT_COST] = "There are no HITMs, peer snoops or shared LLC hits"};
    const struct c2c_tally *tally = ranking->tally;
    if (!tally->lines->len)
        return g_strdup(tally->total.counts[COUNT_RECORDS]
                            ? "No sample has a data address. Record with 'linesman record' or "
                              "'perf c2c record'."
                            : "There are no samples.");
    if (!sort_has_data(ranking, ranking->sort))
        return g_strdup(
            "No line was seen in use by several threads, so these are merely the costliest.");
    const char *option = SORT_KINDS[ranking->sort].option;
    if (wanted != SORT_BEST)
        return wanted == ranking->sort
                   ? NULL
                   : g_strdup_printf("-d %s has no data here, but -d %s has, and is shown instead.",
                                     SORT_KINDS[wanted].option, option);
    for (enum c2c_sort passed = 0; passed < ranking->sort; passed++) {
        if (ranking->sort >= SORT_PEER && sort_has_data(ranking, passed))
            return g_strdup_printf("-d %s has too few samples, and misses the costliest shared "
                                   "line, so this is -d %s.",
                                   SORT_KINDS[passed].option, option);
    }
    const char *reason = ranking->has_levels ? reasons[ranking->sort]
                         : ranking->has_accesses
                             ? "Clock samples have no cache levels"
                             : "These samples have no cache levels or latencies";
    return reason ? g_strdup_printf("%s, so this is -d %s.", reason, option) : NULL;
}

/* Takes the note. */
static char *point_to_hot_line(const struct ranking *ranking, char *note) {
    if (!misses_hot_line(&ranking->coverage[ranking->sort]))
        return note;
    g_autofree char *first = note;
    return g_strconcat(first ? first : "", first ? " " : "",
                       "A far costlier shared line shows with -d time.", NULL);
}

struct ranked_line {
    struct line_entry *entry;
    uint64_t value, hitms, address;
};

static gint compare_lines(gconstpointer first, gconstpointer second) {
    const struct ranked_line *a = first, *b = second;
    return COMPARE(b->value, a->value)
               ?: COMPARE(b->hitms, a->hitms)
               ?: COMPARE(a->address, b->address);
}

static bool is_worth_showing(enum c2c_sort sort, const struct tally *tally) {
    return needs_several_threads(sort) || sort_value(sort, tally) || tally->counts[COUNT_STORES] ||
           tally->hits;
}

/* Keeps a short list of the best lines in order. */
static void keep_if_among_best(GArray *best, struct ranked_line line) {
    guint place = best->len;
    while (place && compare_lines(&line, &g_array_index(best, struct ranked_line, place - 1)) < 0)
        place--;
    if (place < SHOWN_ANYWAY)
        g_array_insert_val(best, place, line);
    if (best->len > SHOWN_ANYWAY)
        g_array_set_size(best, SHOWN_ANYWAY);
}

static void choose_lines(struct ranking *ranking, bool show_all) {
    const struct c2c_tally *tally = ranking->tally;
    enum c2c_sort sort = ranking->sort;
    bool shared_only = !needs_several_threads(sort) || sort_has_data(ranking, sort);
    g_autoptr(GArray) best = NEW_ARRAY(struct ranked_line);
    EACH_POINTER (struct line_entry, entry, tally->lines) {
        bool is_shared = needs_several_threads(sort) ? entry->several_threads : entry->snooped;
        if (!is_shared && shared_only && !show_all)
            continue;
        struct tally counts = c2c_line_tally(tally, entry);
        if (is_shared) {
            ranking->shared_count++;
            tally_add(&ranking->shared, &counts);
        }
        struct ranked_line line = {entry, sort_value(sort, &counts),
                                   sort < SORT_PEER ? tally_count(&counts, ANY_HITM) : 0,
                                   c2c_line_address(tally, entry)};
        if (show_all || (line.value && (double)line.value >= LEAST_SHARE * (double)ranking->total))
            g_array_append_val(ranking->lines, line);
        else if (line.value && !ranking->lines->len)
            keep_if_among_best(best, line);
    }
    if (!ranking->lines->len)
        g_array_append_vals(ranking->lines, best->data, best->len);
    g_array_sort(ranking->lines, compare_lines);
}

struct ranking *ranking_new(struct c2c_tally *tally, struct namer *namer, enum c2c_sort wanted,
                            bool show_all) {
    const struct profile *profile = tally->profile;
    struct ranking *ranking = g_new0(struct ranking, 1);
    ranking->tally = tally;
    ranking->namer = namer;
    survey(ranking);
    ranking->sort =
        wanted != SORT_BEST && sort_has_data(ranking, wanted) ? wanted : best_sort(ranking);
    ranking->has_accesses = !profile->from_perf || tally->memory_samples;
    ranking->sort_title = ranking->sort != SORT_COST || tally->has_clock
                              ? SORT_KINDS[ranking->sort].title
                          : ranking->has_accesses ? "Sampled latency"
                                                  : "Samples";
    ranking->has_levels = has_hardware_samples(profile) && ranking->has_accesses;
    ranking->has_hitm = ranking->has_levels && profile->source != SOURCE_SPE;
    ranking->has_stores = tally->total.counts[COUNT_STORES] || !ranking->has_levels;
    ranking->total = sort_value(ranking->sort, &tally->total);
    ranking->note = point_to_hot_line(ranking, explain_sort(ranking, wanted));
    ranking->lines = NEW_ARRAY(struct ranked_line);
    choose_lines(ranking, show_all);
    return ranking;
}

void ranking_free(struct ranking *ranking) {
    g_array_unref(ranking->lines);
    g_free(ranking->note);
    g_free(ranking);
}

const struct c2c_line *ranking_line(const struct ranking *ranking, guint index) {
    return c2c_line_of(ranking->tally,
                       g_array_index(ranking->lines, struct ranked_line, index).entry);
}

static gint compare_rows(gconstpointer first, gconstpointer second, gpointer context) {
    const struct c2c_row *a = *(void *const *)first, *b = *(void *const *)second;
    enum c2c_sort sort = ((struct ranking *)context)->sort;
    const uint64_t keys[][2] = {
        {a->key.offset, b->key.offset},
        {sort_value(sort, &b->tally), sort_value(sort, &a->tally)},
        {tally_count(&b->tally, ANY_HITM), tally_count(&a->tally, ANY_HITM)},
        {a->key.task, b->key.task},
        {a->ip, b->ip}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(keys) && keys[i][0] == keys[i][1])
        i++;
    return COMPARE(keys[i][0], keys[i][1]);
}

GPtrArray *ranking_rows(const struct ranking *ranking, const struct c2c_line *line) {
    GPtrArray *rows = g_ptr_array_new();
    for (struct c2c_row *row = line->rows; row; row = row->next) {
        if (is_worth_showing(ranking->sort, &row->tally))
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, (gpointer)ranking);
    return rows;
}

const char *ranking_variable(const struct ranking *ranking, const struct c2c_row *row) {
    struct event event = event_with_shape(ranking->namer, &row->example);
    struct data_name name = name_event(ranking->namer, &event);
    return name.variable                                       ? name.variable
           : event.object && !is_kernel_address(event.address) ? name.storage
                                                               : "";
}
