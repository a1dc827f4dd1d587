#include "analyzer/model/each.h"
#include "analyzer/views/c2c/cells.h"

#define MOST_VARIABLES 3

static gint costliest_row_first(gconstpointer first, gconstpointer second) {
    const struct c2c_row *a = *(void *const *)first, *b = *(void *const *)second;
    return COMPARE(b->tally.cost, a->tally.cost);
}

static void add_variables(struct grid *grid, const struct ranking *ranking,
                          const struct c2c_line *line) {
    enum { MOST_ASKED = 16 };
    g_autoptr(GPtrArray) rows = ranking_rows(ranking, line), names = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new("");
    g_ptr_array_sort(rows, costliest_row_first);
    for (guint i = 0; i < MIN(rows->len, MOST_ASKED) && names->len <= MOST_VARIABLES; i++) {
        const char *name = ranking_variable(ranking, rows->pdata[i]);
        if (!*name || g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            continue;
        g_string_append_printf(text, "%s%s", names->len ? ", " : "",
                               names->len < MOST_VARIABLES ? name : "...");
        g_ptr_array_add(names, (gpointer)name);
    }
    grid_add(grid, (struct column){NULL, "Variable", 0, true}, "%s", text->str);
}

void c2c_add_line(struct grid *grid, const struct ranking *ranking, guint index) {
    static const struct count_column hitms[] = {
        {{"Load Hitm", "Total", 4, false}, ANY_HITM},
        {{"Load Hitm", "LclHitm", 4, false}, IN(LOCAL_HITM)},
        {{"Load Hitm", "RmtHitm", 4, false}, IN(REMOTE_HITM)},
        {{0}, 0}};
    static const struct count_column peers[] = {
        {{"Load Peer", "Total", 4, false}, ANY_PEER},
        {{"Load Peer", "Local", 4, false}, IN(LOCAL_PEER)},
        {{"Load Peer", "Remote", 4, false}, IN(REMOTE_PEER)},
        {{0}, 0}};
    static const struct count_column stores[] = {
        {{"Stores", "L1Hit", 5, false}, IN(STORE_L1_HIT)},
        {{"Stores", "L1Miss", 5, false}, IN(STORE_L1_MISS)},
        {{"Stores", "N/A", 5, false}, IN(STORE_NO_LEVEL)},
        {{0}, 0}};
    static const struct count_column levels[] = {
        {{"Core Load Hit", "FB", 6, false}, IN(FILL_BUFFER)},
        {{"Core Load Hit", "L1", 6, false}, IN(L1)},
        {{"Core Load Hit", "L2", 6, false}, IN(L2)},
        {{"LLC Load Hit", "LclHit", 7, false}, IN(LLC)},
        {{"LLC Load Hit", "LclHitm", 7, false}, IN(LOCAL_HITM)},
        {{"RMT Load Hit", "RmtHit", 8, false}, IN(REMOTE_HIT)},
        {{"RMT Load Hit", "RmtHitm", 8, false}, IN(REMOTE_HITM)},
        {{"Load Dram", "Lcl", 8, false}, IN(LOCAL_DRAM)},
        {{"Load Dram", "Rmt", 8, false}, IN(REMOTE_DRAM)},
        {{0}, 0}};
    const struct count_column totals[] = {
        {{"Total", "records", 2, false}, records_of(ranking)},
        {{"Total", "Loads", 3, false}, ranking->has_levels ? LOAD_LEVELS : IN(LOADS)},
        {{"Total", "Stores", 3, false}, IN(STORES)},
        {{0}, 0}};
    const struct c2c_line *line = ranking_line(ranking, index);
    const struct c2c_tally *all = ranking->tally;
    grid_add(grid, (struct column){NULL, "Index", 0, false}, "%u", index);
    grid_add(grid, (struct column){"Cacheline", "Address", 0, false}, "0x%lx", line->address);
    add_physical(grid, "Cacheline", &line->physical, all->has_physical);
    add_percentage(grid, share_column(ranking, ranking->sort),
                   sort_value(ranking->sort, &line->tally), ranking->total);
    add_counts(grid, ranking, totals, &line->tally, NULL);
    add_counts(grid, ranking, stores, &line->tally, NULL);
    add_counts(grid, ranking, ranking->sort == SORT_PEER ? peers : hitms, &line->tally, NULL);
    add_counts(grid, ranking, levels, &line->tally, NULL);
    if (all->has_clock && ranking->sort != SORT_COST)
        add_percentage(grid, share_column(ranking, SORT_COST), line->tally.cost, all->total.cost);
    add_variables(grid, ranking, line);
    grid_end_row(grid);
}
