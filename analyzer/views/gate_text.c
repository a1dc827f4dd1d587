#include "analyzer/views/gate_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/accesses_text.h"

static void write_judged(struct page *page, const struct judged *judged) {
    static const char *const words[] = {[STANDING_NEW] = "new",
                                        [STANDING_IN_BASELINE] = "baseline",
                                        [STANDING_SUPPRESSED] = "suppressed"};
    g_autofree char *title = brief_title(judged->brief);
    page_line(page, 2, DETAIL + 6);
    page_write(page, judged->standing == STANDING_NEW ? STYLE_BAD : STYLE_FAINT, "%s",
               words[judged->standing]);
    page_pad(page, DETAIL - 2);
    page_write(page, STYLE_PLAIN, "%5.1f%%  %s", 100 * judged->brief->share, title);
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
    }
    EACH_ELEMENT (struct judged, judged, gate->findings)
        write_judged(page, judged);
    page_line(page, 0, 0);
}
