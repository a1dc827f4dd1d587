#include "analyzer/model/each.h"
#include "analyzer/views/c2c/cells.h"
#include "analyzer/views/page.h"
#include "common/system/files.h"

#define SYMBOL_WIDTH 34

static void add_shares(struct grid *grid, const struct ranking *ranking, const struct tally *tally,
                       const struct tally *whole) {
    static const struct count_column hitms[] = {{{"HITM", "RmtHitm", 2, false}, IN(REMOTE_HITM)},
                                                {{"HITM", "LclHitm", 2, false}, IN(LOCAL_HITM)},
                                                {{0}, 0}};
    static const struct count_column peers[] = {{{"Peer Snoop", "Rmt", 2, false}, IN(REMOTE_PEER)},
                                                {{"Peer Snoop", "Lcl", 2, false}, IN(LOCAL_PEER)},
                                                {{0}, 0}};
    static const struct count_column stores[] = {
        {{"Store Refs", "L1 Hit", 5, false}, IN(STORE_L1_HIT)},
        {{"Store Refs", "L1 Miss", 5, false}, IN(STORE_L1_MISS)},
        {{"Store Refs", "N/A", 5, false}, IN(STORE_NO_LEVEL)},
        {{0}, 0}};
    add_counts(grid, ranking, ranking->sort == SORT_PEER ? peers : hitms, tally, whole);
    add_counts(grid, ranking, stores, tally, whole);
}

static void add_latencies(struct grid *grid, const struct ranking *ranking,
                          const struct c2c_row *row) {
    static const char *const titles[LATENCY_KINDS] = {"rmt hitm", "lcl hitm", "rmt peer",
                                                      "lcl peer", "load"};
    enum latency_kind first =
        ranking->sort == SORT_PEER ? LATENCY_REMOTE_PEER : LATENCY_REMOTE_HITM;
    const enum latency_kind kinds[] = {first, first + 1, LATENCY_LOAD};
    for (const enum latency_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        struct column column = {"cycles", titles[*kind], 6, false};
        if (!row)
            grid_add(grid, column, "%s", "");
        else if (!ranking->tally->has_latency ||
                 (*kind <= LATENCY_LOCAL_HITM && !ranking->has_hitm))
            add_absent(grid, column);
        else
            grid_add(grid, column, "%.0f", row->mean_cycles[*kind]);
    }
}

/* What the row's threads did from one node. */
struct node_use {
    GArray *cpus;
    uint64_t transfers, stores;
};

static struct node_use use_of_node(const struct ranking *ranking, const struct c2c_row *row,
                                   uint64_t node) {
    static const count_set kinds[LATENCY_LOAD] = {IN(REMOTE_HITM), IN(LOCAL_HITM), IN(REMOTE_PEER),
                                                  IN(LOCAL_PEER)};
    struct node_use use = {NEW_ARRAY(uint32_t), 0, 0};
    for (const struct user *user = row->users; user < row->users + row->user_count; user++) {
        const struct cpu_record *cpu =
            g_hash_table_lookup(ranking->tally->profile->cpus, GUINT_TO_POINTER(user->cpu));
        if (user->cpu == NO_CPU || (node != UINT64_MAX && (!cpu || cpu->node != node)))
            continue;
        if (!use.cpus->len || g_array_index(use.cpus, uint32_t, use.cpus->len - 1) != user->cpu)
            g_array_append_val(use.cpus, user->cpu);
        use.stores += user->stores;
        for (int kind = 0; kind < LATENCY_LOAD; kind++)
            use.transfers += SORT_KINDS[ranking->sort].counts & kinds[kind] ? user->loads[kind] : 0;
    }
    return use;
}

static void append_part(GString *text, uint64_t part, uint64_t whole) {
    if (whole)
        g_string_append_printf(text, " %5.1f%%", 100.0 * (double)part / (double)whole);
    else
        g_string_append(text, "    n/a");
}

static void append_nodes(GString *text, const struct ranking *ranking, const struct c2c_row *row,
                         unsigned detail) {
    uint64_t nodes = 0;
    for (const struct user *user = row->users; user < row->users + row->user_count; user++) {
        const struct cpu_record *cpu =
            g_hash_table_lookup(ranking->tally->profile->cpus, GUINT_TO_POINTER(user->cpu));
        nodes |= cpu && cpu->node < MOST_NODES ? UINT64_C(1) << cpu->node : 0;
    }
    for (; nodes; nodes &= nodes - 1) {
        struct node_use use = use_of_node(ranking, row, (uint64_t)__builtin_ctzll(nodes));
        g_string_append_printf(text, "%s%d%s", text->len ? " " : "", __builtin_ctzll(nodes),
                               detail ? "{" : "");
        if (detail == 1) {
            g_string_append_printf(text, "%2u", use.cpus->len);
            append_part(text, use.transfers,
                        ranking->sort <= SORT_PEER ? sort_value(ranking->sort, &row->tally) : 0);
            append_part(text, use.stores, row->tally.counts[COUNT_STORES]);
        } else if (detail) {
            append_ranges(text, use.cpus);
        }
        g_string_append(text, detail ? "}" : "");
        g_array_unref(use.cpus);
    }
}

static void add_code(struct grid *grid, const struct ranking *ranking,
                     const struct c2c_display *display, const struct c2c_row *row) {
    unsigned by = ranking->tally->options.coalescing;
    g_autoptr(GArray) frames = namer_frames(ranking->namer,
                                            !row                       ? 0
                                            : row->example.instruction ? row->example.instruction
                                                                       : row->example.location,
                                            NULL);
    const struct source_frame *inner = frames->len ? user_frame(frames) : &(struct source_frame){0};
    const struct source_frame *outer =
        frames->len ? &g_array_index(frames, struct source_frame, frames->len - 1) : inner;
    g_autofree char *symbol =
        !row ? g_strdup("")
        : outer->function
            ? g_strdup_printf("[%c] %s", row->key.line->in_kernel ? 'k' : '.', outer->function)
            : g_strdup_printf("[%c] 0x%lx", row->key.line->in_kernel ? 'k' : '.',
                              row->key.line->in_kernel ? row->ip : outer->address);
    g_autofree char *shown =
        printable_within(symbol, display->full_symbols ? UINT_MAX / 2 : SYMBOL_WIDTH);
    if (by & BY_CODE)
        grid_add(grid, (struct column){NULL, "Symbol", 3, true}, "%s", shown);
    if (by & (BY_CODE | BY_MODULE))
        grid_add(grid, (struct column){"Shared", "Object", 8, true}, "%s",
                 outer->module ? outer->module
                 : row         ? "[unknown]"
                               : "");
    struct column source = {NULL, "Source:Line", 1, true};
    if ((by & BY_CODE) && display->source_lines && inner->file)
        grid_add(grid, source, "%s:%u", path_basename(inner->file), inner->line);
    else if ((by & BY_CODE) && display->source_lines)
        grid_add(grid, source, "%s", row ? "??:0" : "");
}

/* The line's own totals leave these cells blank. */
#define ADD_FOR_ROW(column, ...)                                                                   \
    (row ? grid_add(grid, column, __VA_ARGS__) : grid_add(grid, column, "%s", ""))

static void add_origin(struct grid *grid, const struct ranking *ranking,
                       const struct c2c_row *row) {
    const struct column pid = {NULL, "Pid", 2, false}, tid = {NULL, "Tid", 2, false},
                        code = {NULL, "Code address", 7, false};
    unsigned by = ranking->tally->options.coalescing;
    if (by & BY_PID)
        ADD_FOR_ROW(pid, "%lu", row->example.thread->process->pid);
    if (by & BY_TID)
        ADD_FOR_ROW(tid, "%lu:%s", row->example.thread->tid, row->example.thread->name);
    if (by & BY_CODE)
        ADD_FOR_ROW(code, "0x%lx", row->ip);
}

static void add_totals(struct grid *grid, const struct ranking *ranking,
                       const struct c2c_row *row) {
    const struct column records = {"Total", "records", 4, false}, cpus = {"cpu", "cnt", 6, false},
                        hits = {"Watch", "hits", 4, false};
    const struct c2c_tally *all = ranking->tally;
    g_autoptr(GArray) used = row ? use_of_node(ranking, row, UINT64_MAX).cpus : NULL;
    ADD_FOR_ROW(records, "%lu", tally_count(&row->tally, records_of(ranking)));
    if (used && !used->len)
        add_absent(grid, cpus);
    else
        ADD_FOR_ROW(cpus, "%u", used ? used->len : 0);
    if (all->total.hits)
        ADD_FOR_ROW(hits, "%u", row->tally.hits);
}

void c2c_add_row(struct grid *grid, const struct ranking *ranking,
                 const struct c2c_display *display, guint index, const struct c2c_row *row) {
    static const char *const node_titles[] = {"Node", "Node{cpus %hitms %stores}",
                                              "Node{cpu list}"};
    const struct c2c_line *line = ranking_line(ranking, index);
    const struct c2c_tally *all = ranking->tally;
    g_autoptr(GString) text = g_string_new("");
    if (!row)
        g_string_printf(text, "%u", index);
    grid_add(grid, (struct column){NULL, "Num", 9, false}, "%s", text->str);
    add_shares(grid, ranking, row ? &row->tally : &line->tally, row ? &line->tally : NULL);
    grid_add(grid, (struct column){"Data address", "Offset", 0, false}, "0x%lx",
             row ? row->key.offset : line->address);
    add_physical(grid, "Data address", row ? &row->physical : NULL, all->has_physical);
    add_origin(grid, ranking, row);
    add_latencies(grid, ranking, row);
    add_totals(grid, ranking, row);
    enum c2c_sort own = ranking->sort > SORT_PEER ? ranking->sort : SORT_COST;
    if (ranking->sort > SORT_PEER || all->has_clock)
        add_percentage(grid, share_column(ranking, own),
                       sort_value(own, row ? &row->tally : &line->tally),
                       sort_value(own, row ? &line->tally : &all->total));
    add_code(grid, ranking, display, row);
    g_string_truncate(text, 0);
    if (row)
        append_nodes(text, ranking, row, display->node_detail);
    grid_add(grid,
             (struct column){NULL, node_titles[MIN(display->node_detail, 2)],
                             display->node_detail ? 1 : 8, true},
             "%s", text->len || !row ? text->str : ABSENT);
    grid_add(grid, (struct column){NULL, "Variable", 0, true}, "%s",
             row ? ranking_variable(ranking, row) : "");
    grid_end_row(grid);
}
