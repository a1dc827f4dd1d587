#include "analyzer/views/c2c/cells.h"

#include "analyzer/model/each.h"

/* In a narrow table, columns that the source cannot measure go before all others. */
#define FIRST_TO_GO 99

static bool is_measured(const struct ranking *ranking, count_set counts) {
    if (!ranking->has_accesses)
        return counts & IN(RECORDS);
    if (counts & (IN(RECORDS) | IN(LOADS)))
        return true;
    if (!(counts & ~(IN(STORES) | STORE_LEVELS)))
        return ranking->has_stores && (ranking->has_levels || (counts & IN(STORES)));
    return counts & ~ANY_HITM ? ranking->has_levels : ranking->has_hitm;
}

void add_absent(struct grid *grid, struct column column) {
    column.expendable = FIRST_TO_GO;
    grid_add(grid, column, ABSENT);
}

void add_percentage(struct grid *grid, struct column column, uint64_t part, uint64_t whole) {
    grid_add(grid, column, "%.2f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

void add_counts(struct grid *grid, const struct ranking *ranking,
                const struct count_column *columns, const struct tally *tally,
                const struct tally *whole) {
    for (; columns->counts; columns++) {
        if (!is_measured(ranking, columns->counts))
            add_absent(grid, columns->column);
        else if (whole)
            add_percentage(grid, columns->column, tally_count(tally, columns->counts),
                           tally_count(whole, columns->counts));
        else
            grid_add(grid, columns->column, "%lu", tally_count(tally, columns->counts));
    }
}

void append_ranges(GString *text, const GArray *numbers) {
    const uint32_t *all = (const uint32_t *)(void *)numbers->data;
    for (guint first = 0, last; first < numbers->len; first = last + 1) {
        for (last = first; last + 1 < numbers->len && all[last + 1] <= all[last] + 1;)
            last++;
        g_string_append_printf(text, first ? ",%u" : "%u", all[first]);
        if (all[last] > all[first])
            g_string_append_printf(text, "-%u", all[last]);
    }
}

void add_physical(struct grid *grid, const char *group, const struct physical *physical,
                  bool known) {
    struct column nodes = {group, "Node", 9, false}, changes = {group, "PA cnt", 9, false};
    g_autoptr(GArray) numbers = NEW_ARRAY(uint32_t);
    g_autoptr(GString) text = g_string_new("");
    for (uint32_t node = 0; physical && node < MOST_NODES; node++) {
        if (physical->nodes >> node & 1)
            g_array_append_val(numbers, node);
    }
    append_ranges(text, numbers);
    grid_add(grid, nodes, "%s", !physical ? "" : numbers->len ? text->str : ABSENT);
    if (physical && known)
        grid_add(grid, changes, "%u", physical->changes);
    else
        grid_add(grid, changes, "%s", physical ? ABSENT : "");
}

struct column share_column(const struct ranking *ranking, enum c2c_sort sort) {
    static const char *const headings[SORT_COUNT][2] = {{"Tot", "Hitm"}, {"Lcl", "Hitm"},
                                                        {"Rmt", "Hitm"}, {"Peer", "Snoop"},
                                                        {"LLC", "Hit"},  {"CPU", "time"}};
    if (!ranking->has_accesses)
        return (struct column){"All", "samples", 0, false};
    return sort == SORT_COST && !ranking->tally->has_clock
               ? (struct column){"Sampled", "latency", 0, false}
               : (struct column){headings[sort][0], headings[sort][1], 0, false};
}
