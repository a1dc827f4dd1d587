#include "analyzer/findings/closeup.h"

#include "analyzer/findings/accesses.h"
#include "analyzer/findings/layout.h"
#include "analyzer/model/each.h"

static const struct finding *finding_at(const struct report *report, struct place place) {
    EACH_POINTER (struct finding, finding, report->findings) {
        EACH_POINTER (struct reported_line, line, finding->lines) {
            if (line->place.space == place.space && line->place.offset == place.offset)
                return finding;
        }
    }
    return NULL;
}

struct closeup closeup_of(const struct report *report, struct place place) {
    struct closeup closeup = {.finding = finding_at(report, place)};
    const struct line *line = g_hash_table_lookup(report->evidence->lines.by_place, &place);
    if (!line)
        return closeup;
    g_autoptr(GArray) charges = NEW_ARRAY(struct charge);
    EACH_ELEMENT (struct touch, touch, line->touches) {
        if (!(touch->flags & ACCESS_CANDIDATE))
            g_array_append_vals(charges, &(struct charge){.touch = touch, .time = touch->weight},
                                1);
    }
    if (!charges->len)
        return closeup;
    closeup.line =
        reported_line_new(report->namer, &(struct contention){.line = line, .charges = charges});
    reported_line_find_paths(report->namer, closeup.line);
    struct cause cause = cause_of(closeup.line);
    if ((closeup.layout = layout_new(closeup.line, &cause)))
        layout_add_line(closeup.layout, closeup.line, closeup.line);
    return closeup;
}

void closeup_clear(struct closeup *closeup) {
    g_clear_pointer(&closeup->line, reported_line_release);
    g_clear_pointer(&closeup->layout, layout_free);
}
