#include "analyzer/views/gate_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/accesses_text.h"

static void write_judged(struct page *page, const struct judged *judged) {
    static const char *const words[] = {[STANDING_NEW] = "new",
                                        [STANDING_IN_BASELINE] = "baseline",
                                        [STANDING_TOO_SMALL] = "small",
                                        [STANDING_SUPPRESSED] = "suppressed"};
    g_autofree char *title = brief_title(judged->brief);
    page_line(page, 2, DETAIL + 6);
    page_write(page, judged->standing == STANDING_NEW ? STYLE_BAD : STYLE_FAINT, "%s",
               words[judged->standing]);
    page_pad(page, DETAIL - 2);
    page_write(page, STYLE_PLAIN, "%5.1f%%  %s%s", 100 * cost_weight(&judged->brief->finding->cost),
               title,
               judged->brief->expected > judged->brief->share ? " (expected on more CPUs)" : "");
    if (judged->standing == STANDING_TOO_SMALL)
        page_write(page, STYLE_FAINT, " (the baseline may have missed it)");
    if (judged->pattern)
        page_write(page, STYLE_FAINT, " (by %s)", judged->pattern);
    if (judged->standing != STANDING_NEW)
        return;
    page_line(page, DETAIL + 6, DETAIL + 6);
    page_write(page, STYLE_PLAIN, "%s", judged->brief->finding->advice);
}

void gate_write_text(const struct gate *gate, struct page *page) {
    const struct digest *digest = gate->digest;
    if (gate->result == GATE_UNDECIDED) {
        page_write(page, STYLE_CAUTION, "Too little data to pass. ");
        page_write(page, STYLE_PLAIN, "%s", digest->doubt);
    } else {
        page_write(page, gate->result == GATE_PASSED ? STYLE_GOOD : STYLE_BAD,
                   "%s: ", gate->result == GATE_PASSED ? "Passed" : "Failed");
        page_write(page, STYLE_PLAIN,
                   "%sfalse sharing takes %.1f%% of the %s, and the budget is %g%%.",
                   gate->has_baseline ? "new " : "", 100 * gate->new_share, digest->measure,
                   100 * gate->budget);
        if (gate->expected_share > gate->new_share)
            page_write(page, STYLE_PLAIN, " On more CPUs, at least %.1f%% is expected.",
                       100 * gate->expected_share);
        if (gate->result == GATE_FAILED && gate->expected_share <= gate->budget)
            page_write(page, STYLE_PLAIN,
                       " But one thread stands to lose %.0f%% of its own, where %g%% is allowed.",
                       100 * gate->thread_share, 100 * THREAD_SHARE_RATIO * gate->budget);
    }
    EACH_ELEMENT (struct judged, judged, gate->findings)
        write_judged(page, judged);
    page_line(page, 0, 0);
}
