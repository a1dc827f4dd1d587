#include "analyzer/views/paths_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/words.h"

#define MOST_PATHS 3
#define MOST_STEPS_SHOWN 8
#define LEAST_SHARE 0.02

char *step_text(const struct path_step *step) {
    static const char *const actions[] = {[TURN_CALL] = "calls",
                                          [TURN_INDIRECT_CALL] = "calls, by pointer,",
                                          [TURN_TAIL_CALL] = "tail-calls",
                                          [TURN_INLINED_CALL] = "calls the inlined",
                                          [TURN_TAKEN] = "branches",
                                          [TURN_NOT_TAKEN] = "falls through",
                                          [TURN_CASE] = "switches",
                                          [TURN_UNDECIDED] =
                                              "is reached by one of several routes (undecided)"};
    const struct turn *turn = &step->turn;
    g_autofree char *place = frame_text(&step->at),
                    *callee = shorten(step->callee ? step->callee : "an unnamed function");
    GString *text = g_string_new("");
    g_string_printf(text, "%s %s", place, actions[turn->kind]);
    if (is_call(turn->kind))
        g_string_append_printf(text, " %s", callee);
    else if (step->to_line && step->to_line != step->at.line)
        g_string_append_printf(text, " to line %u", step->to_line);
    if (turn->timed)
        g_string_append_printf(text, " (%.0f cycles)", turn->cycles / turn->timed);
    if (turn->seen)
        g_string_append_printf(text, " (%u of %u hits)", turn->seen, turn->tried);
    return g_string_free(text, FALSE);
}

static void write_steps(struct page *page, unsigned column, const GArray *steps) {
    guint first = steps->len - MIN(steps->len, MOST_STEPS_SHOWN);
    if (first)
        page_write(page, STYLE_FAINT, ", after %u step%s that --format json lists", first,
                   PLURAL(first));
    for (guint i = first; i < steps->len; i++) {
        g_autofree char *text = step_text(&g_array_index(steps, struct path_step, i));
        page_line(page, column, column + 4);
        page_write(page, STYLE_PLAIN, "%s", text);
    }
}

void paths_write(struct page *page, unsigned column, const GArray *paths) {
    guint shown = 0;
    double rest = 0;
    EACH_ELEMENT (struct code_path, path, paths) {
        if (!path->steps->len)
            continue;
        if (shown == MOST_PATHS || (shown && path->share < LEAST_SHARE)) {
            rest += path->share;
            continue;
        }
        shown++;
        page_line(page, column, column + 2);
        page_write(page, STYLE_FAINT, "path for %.0f%%, %s", 100 * path->share,
                   path_evidence_word(path->evidence));
        write_steps(page, column + 2, path->steps);
    }
    if (rest >= LEAST_SHARE) {
        page_line(page, column, column + 2);
        page_write(page, STYLE_FAINT, "other paths for %.0f%%", 100 * rest);
    }
}
