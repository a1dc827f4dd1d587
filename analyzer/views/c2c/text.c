#include "analyzer/views/c2c/text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/page.h"
#include "common/settings/settings.h"

#define RULE "================================================="
#define LLC_MISSES (IN(LOCAL_DRAM) | IN(REMOTE_DRAM) | IN(REMOTE_HIT) | IN(REMOTE_HITM))
/* What a clock sample's instruction tells. */
#define WITHOUT_HARDWARE                                                                           \
    (IN(RECORDS) | IN(LOCKED) | IN(LOADS) | IN(LOAD_NO_ADDRESS) | IN(STORES) |                     \
     IN(STORE_NO_ADDRESS) | IN(UNPARSED))
#define MOST_CHAINS 8

struct statistic {
    const char *label;
    count_set counts;
    count_set whole; /* if it is a percentage */
};

static const struct statistic TRACE[] = {
    {"Total records", IN(RECORDS), 0},
    {"Locked Load/Store Operations", IN(LOCKED), 0},
    {"Load Operations", IN(LOADS), 0},
    {"Loads - uncacheable", IN(LOAD_UNCACHED), 0},
    {"Loads - IO", IN(LOAD_IO), 0},
    {"Loads - Miss", IN(LOAD_MISS), 0},
    {"Loads - no mapping", IN(LOAD_NO_ADDRESS), 0},
    {"Load Fill Buffer Hit", IN(FILL_BUFFER), 0},
    {"Load L1D hit", IN(L1), 0},
    {"Load L2D hit", IN(L2), 0},
    {"Load LLC hit", IN(LLC) | IN(LOCAL_HITM), 0},
    {"Load Local HITM", IN(LOCAL_HITM), 0},
    {"Load Remote HITM", IN(REMOTE_HITM), 0},
    {"Load Remote HIT", IN(REMOTE_HIT), 0},
    {"Load Local DRAM", IN(LOCAL_DRAM), 0},
    {"Load Remote DRAM", IN(REMOTE_DRAM), 0},
    {"Load MESI State Exclusive", IN(LOCAL_EXCLUSIVE) | IN(REMOTE_EXCLUSIVE), 0},
    {"Load MESI State Shared", IN(LOCAL_SHARED) | IN(REMOTE_SHARED), 0},
    {"Load LLC Misses", LLC_MISSES, 0},
    {"Load access blocked by data", IN(BLOCKED_BY_DATA), 0},
    {"Load access blocked by address", IN(BLOCKED_BY_ADDRESS), 0},
    {"Load HIT Local Peer", IN(LOCAL_PEER), 0},
    {"Load HIT Remote Peer", IN(REMOTE_PEER), 0},
    {"LLC Misses to Local DRAM", IN(LOCAL_DRAM), LLC_MISSES},
    {"LLC Misses to Remote DRAM", IN(REMOTE_DRAM), LLC_MISSES},
    {"LLC Misses to Remote cache (HIT)", IN(REMOTE_HIT), LLC_MISSES},
    {"LLC Misses to Remote cache (HITM)", IN(REMOTE_HITM), LLC_MISSES},
    {"Store Operations", IN(STORES), 0},
    {"Store - uncacheable", IN(STORE_UNCACHED), 0},
    {"Store - no mapping", IN(STORE_NO_ADDRESS), 0},
    {"Store L1D Hit", IN(STORE_L1_HIT), 0},
    {"Store L1D Miss", IN(STORE_L1_MISS), 0},
    {"Store No available memory level", IN(STORE_NO_LEVEL), 0},
    {"No Page Map Rejects", IN(UNMAPPED), 0},
    {"Unable to parse data source", IN(UNPARSED), 0},
    {0}};

static const struct statistic SHARED[] = {
    {"Load HITs on shared lines", IN(LOADS), 0},
    {"Fill Buffer Hits on shared lines", IN(FILL_BUFFER), 0},
    {"L1D hits on shared lines", IN(L1), 0},
    {"L2D hits on shared lines", IN(L2), 0},
    {"LLC hits on shared lines", IN(LLC) | IN(LOCAL_HITM), 0},
    {"Load hits on peer cache or nodes", ANY_PEER, 0},
    {"Locked Access on shared lines", IN(LOCKED), 0},
    {"Blocked Access on shared lines", IN(BLOCKED_BY_DATA) | IN(BLOCKED_BY_ADDRESS), 0},
    {"Store HITs on shared lines", IN(STORES), 0},
    {"Store L1D hits on shared lines", IN(STORE_L1_HIT), 0},
    {"Store No available memory level", IN(STORE_NO_LEVEL), 0},
    {"Total Merged records", ANY_HITM | IN(STORES), 0},
    {0}};

static void write_title(FILE *stream, const char *title) {
    fprintf(stream, RULE "\n%*s\n" RULE "\n", (int)(strlen(RULE) + strlen(title)) / 2, title);
}

static void write_entry(FILE *stream, const char *label, const char *text) {
    g_autofree char *safe = printable(text);
    fprintf(stream, "  %-34s: %s\n", label, safe);
}

static void write_statistics(FILE *stream, const struct ranking *ranking,
                             const struct statistic *rows, const struct tally *tally) {
    for (; rows->label; rows++) {
        uint64_t count = tally_count(tally, rows->counts), whole = tally_count(tally, rows->whole);
        fprintf(stream, "  %-34s: ", rows->label);
        if ((!ranking->has_levels && (rows->counts & ~WITHOUT_HARDWARE)) ||
            (!ranking->has_accesses && (rows->counts & ~(IN(RECORDS) | IN(UNPARSED)))) ||
            (!ranking->has_hitm && !(rows->counts & ~ANY_HITM)) || (rows->whole && !whole))
            fprintf(stream, "%10s\n", ABSENT);
        else if (rows->whole)
            fprintf(stream, "%10.1f%%\n", 100.0 * (double)count / (double)whole);
        else
            fprintf(stream, "%10lu\n", count);
    }
    fputc('\n', stream);
}

void c2c_write_statistics(const struct ranking *ranking, FILE *stream) {
    const struct profile *profile = ranking->tally->profile;
    unsigned by = ranking->tally->options.coalescing;
    write_title(stream, "Trace Event Information");
    write_statistics(stream, ranking, TRACE, &ranking->tally->total);
    write_title(stream, "Global Shared Cache Line Event Information");
    fprintf(stream, "  %-34s: %10u\n", "Total Shared Cache Lines", ranking->shared_count);
    write_statistics(stream, ranking, SHARED, &ranking->shared);

    g_autofree char *grouping =
        g_strconcat("offset", by & BY_PID ? ",pid" : "", by & BY_TID ? ",tid" : "",
                    by & BY_CODE ? ",iaddr" : "", by & BY_MODULE ? ",dso" : "", NULL);
    write_title(stream, "c2c details");
    write_entry(stream, "Events",
                profile->from_perf ? profile->event_names : source_title(profile->source));
    write_entry(stream, "Cachelines sort on", ranking->sort_title);
    write_entry(stream, "Cacheline data grouping", grouping);
    if (ranking->note)
        fprintf(stream, "\n  %s\n", ranking->note);
}

static void write_headings(FILE *stream, const char *title, const GPtrArray *lines) {
    fputc('\n', stream);
    write_title(stream, title);
    fputs("#\n", stream);
    for (guint i = 0; i < GRID_HEADINGS; i++)
        fprintf(stream, "#%s\n", (const char *)lines->pdata[i]);
    fputs("#\n", stream);
}

static gint commonest_first(gconstpointer a, gconstpointer b, gpointer counts) {
    const struct stack *first = a, *second = b;
    int order = COMPARE(g_hash_table_lookup(counts, b), g_hash_table_lookup(counts, a));
    return order ? order
                 : memcmp(first->frames, second->frames,
                          MIN(first->depth, second->depth) * sizeof *first->frames);
}

static void write_callers(FILE *stream, const struct ranking *ranking, GHashTable *callers) {
    g_autoptr(GList) stacks =
        g_list_sort_with_data(g_hash_table_get_keys(callers), commonest_first, callers);
    double total = 0;
    for (GList *at = stacks; at; at = at->next)
        total += (double)GPOINTER_TO_SIZE(g_hash_table_lookup(callers, at->data));
    unsigned shown = 0;
    for (GList *at = stacks; at && shown++ < MOST_CHAINS; at = at->next) {
        g_autoptr(GArray) frames = namer_frames(ranking->namer, 0, at->data);
        fprintf(stream, "%12s|--%.2f%%\n", "",
                100 * (double)GPOINTER_TO_SIZE(g_hash_table_lookup(callers, at->data)) / total);
        EACH_ELEMENT (struct source_frame, frame, frames) {
            g_autofree char *text = frame_text(frame);
            fprintf(stream, "%12s|    %s\n", "", text);
        }
    }
}

static void write_pareto(const struct ranking *ranking, const struct c2c_display *display,
                         FILE *stream) {
    struct grid *grid = grid_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < ranking->lines->len; i++) {
        guint first = all->len;
        g_ptr_array_add(all, NULL);
        g_ptr_array_extend_and_steal(all, ranking_rows(ranking, ranking_line(ranking, i)));
        for (guint row = first; row < all->len; row++)
            c2c_add_row(grid, ranking, display, i, all->pdata[row]);
    }
    g_autoptr(GPtrArray) lines = grid_lines(grid, 0);
    grid_free(grid);
    write_headings(stream, "Shared Cache Line Distribution Pareto", lines);
    g_autofree char *rule = g_strnfill(70, '-');
    for (guint i = 0; i < all->len; i++) {
        const struct c2c_row *row = all->pdata[i];
        const char *line = lines->pdata[GRID_HEADINGS + i];
        if (row)
            fprintf(stream, " %s\n", line);
        else
            fprintf(stream, "%s  %s\n %s\n  %s\n", i ? "\n" : "", rule, line, rule);
        if (row && row->callers)
            write_callers(stream, ranking, row->callers);
    }
}

void c2c_write_tables(const struct ranking *ranking, const struct c2c_display *display,
                      FILE *stream) {
    if (!ranking->lines->len)
        return;
    struct grid *grid = grid_new();
    for (guint i = 0; i < ranking->lines->len; i++)
        c2c_add_line(grid, ranking, i);
    g_autoptr(GPtrArray) lines = grid_lines(grid, 0);
    grid_free(grid);
    write_headings(stream, "Shared Data Cache Line Table", lines);
    for (guint i = GRID_HEADINGS; i < lines->len; i++)
        fprintf(stream, " %s\n", (const char *)lines->pdata[i]);
    write_pareto(ranking, display, stream);
}
