#include "analyzer/views/types_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/words.h"

#define NAME_COLUMN 38

void types_write(struct page *page, const struct report *report) {
    const struct totals *totals = &report->totals;
    page_write(page, STYLE_STRONG, "Sampled time at the memory accesses of %s, by type and field.",
               report->program);
    page_line(page, 0, 0);
    page_write(page, STYLE_PLAIN,
               "%lu of %lu samples are at or just after an access, and %lu of those are named.",
               totals->access_samples, totals->samples, totals->named_samples);
    if (!report->types->len)
        return;
    page_gap(page);
    page_write(page, STYLE_FAINT, " share  samples  offset  operation    type and field");
    EACH_POINTER (struct type_total, type, report->types) {
        if (type->share < report->options.least_share)
            break;
        page_line(page, 0, NAME_COLUMN);
        page_write(page, STYLE_STRONG, "%5.1f%%", 100 * type->share);
        page_pad(page, NAME_COLUMN);
        page_write(page, STYLE_STRONG, "%s", type->name);
        if (type->size)
            page_write(page, STYLE_FAINT, " (%lu bytes)", type->size);
        EACH_ELEMENT (struct field_total, field, type->fields) {
            if (field->share < report->options.least_share / 4 &&
                (void *)field != type->fields->data)
                break;
            page_line(page, 0, NAME_COLUMN + 4);
            page_write(page, STYLE_PLAIN, "%5.1f%% %8lu", 100 * field->share, field->samples);
            if (type->size)
                page_write(page, STYLE_PLAIN, " %7lu", field->offset);
            page_pad(page, 25);
            page_write(page, STYLE_PLAIN, "%s", operation_word(field->flags));
            page_pad(page, NAME_COLUMN + 2);
            page_write(page, STYLE_PLAIN, "%s", field->name);
        }
    }
}
