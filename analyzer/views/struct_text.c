#include "analyzer/views/struct_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/picture.h"

#define FIELD_COLUMN (FINDING_INDENT + 4)
#define COMMENT_COLUMN 47
#define MOST_FIELDS 24 /* beyond which only those near the line are shown */
#define MOST_THREADS 2

char *field_declarator(const struct field *field) {
    GString *name = g_string_new(field->is_base ? "/* base */" : field->name ? field->name : "");
    for (const struct type *type = field->type;
         type && type->kind == TYPE_ARRAY && type->element && field->name; type = type->element)
        g_string_append_printf(name, type->size && type->element->size ? "[%lu]" : "[]",
                               type->size / MAX(type->element->size, 1));
    if (field->bits)
        g_string_append_printf(name, " : %u", field->bits);
    return g_string_free(name, FALSE);
}

static void write_declaration(struct page *page, const struct field *field) {
    g_autofree char *name = field_declarator(field);
    unsigned width = COMMENT_COLUMN - FIELD_COLUMN - 3;
    g_autofree char *kept = printable_within(name, width - 6);
    g_autofree char *type = printable_within(
        field->type_name, width - MIN((unsigned)g_utf8_strlen(kept, -1), width - 6));
    page_write(page, STYLE_PLAIN, "%s%s%s;", type, g_str_has_suffix(type, "*") ? "" : " ", kept);
}

static void write_users(struct page *page, enum style style, const char *verb,
                        const GArray *threads) {
    for (guint i = 0; i < MIN(threads->len, MOST_THREADS); i++) {
        const struct named_thread *named = &g_array_index(threads, struct named_thread, i);
        g_autofree char *name = printable_within(named->name, 20);
        if (i > 0 && named->name == named[-1].name)
            page_write(page, style, ", %lu", named->thread->tid);
        else
            page_write(page, style, "%s %s %lu", i ? "," : verb, name, named->thread->tid);
    }
    if (threads->len > MOST_THREADS)
        page_write(page, style, " +%u", threads->len - MOST_THREADS);
}

static void write_field(struct page *page, const struct field_users *users) {
    page_line(page, FIELD_COLUMN, COMMENT_COLUMN + 14);
    write_declaration(page, users->field);
    page_pad(page, COMMENT_COLUMN);
    page_write(page, STYLE_FAINT, "// %5lu %4lu", users->field->offset, users->field->size);
    write_users(page, STYLE_BAD, "  W:", users->writers);
    write_users(page, STYLE_READ, "  r:", users->readers);
}

PRINTF_LIKE(2) static void write_remark(struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *remark = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    page_line(page, FIELD_COLUMN, FIELD_COLUMN);
    page_write(page, STYLE_FAINT, "// %s", remark);
}

/* The offset in the struct of the last line boundary at or before `offset`. It may be negative. */
static int64_t boundary_before(const struct layout *layout, uint64_t offset) {
    int64_t size = (int64_t)layout->line_size, place = layout->start + (int64_t)offset;
    return (int64_t)offset - (place % size + size) % size;
}

static bool is_shown(const struct layout *layout, const struct field_users *users) {
    int64_t start = layout->start + (int64_t)users->field->offset;
    return layout->fields->len <= MOST_FIELDS || users->readers->len || users->writers->len ||
           (start + (int64_t)users->field->size >= 0 && start <= (int64_t)layout->line_size);
}

void struct_write(struct page *page, const struct layout *layout) {
    const struct type *type = layout->type;
    g_autofree char *name =
        printable_within(type->name ? type->name : "struct", COMMENT_COLUMN - FINDING_INDENT - 3);
    page_line(page, FINDING_INDENT, FINDING_INDENT);
    page_write(page, STYLE_PLAIN, "%s {", name);
    page_pad(page, COMMENT_COLUMN);
    page_write(page, STYLE_FAINT, "// offset size");
    uint64_t end = 0;
    int64_t last_boundary = 0;
    unsigned skipped = 0;
    EACH_ELEMENT (struct field_users, users, layout->fields) {
        const struct field *field = users->field;
        int64_t boundary = boundary_before(layout, field->offset);
        if (!is_shown(layout, users)) {
            skipped++;
        } else {
            if (skipped)
                write_remark(page, "%u more field%s", skipped, PLURAL(skipped));
            if (field->offset > end)
                write_remark(page, "a hole of %lu byte%s", field->offset - end,
                             PLURAL(field->offset - end));
            if (boundary > last_boundary)
                write_remark(page, "---- a cache line starts at offset %ld ----", boundary);
            write_field(page, users);
            skipped = 0;
        }
        last_boundary = MAX(last_boundary, boundary);
        end = MAX(end, field->offset + field->size);
    }
    if (skipped)
        write_remark(page, "%u more field%s", skipped, PLURAL(skipped));
    if (type->size > end)
        write_remark(page, "%lu byte%s of padding", type->size - end, PLURAL(type->size - end));
    page_line(page, FINDING_INDENT, FINDING_INDENT);
    page_write(page, STYLE_PLAIN, "};");
    page_pad(page, COMMENT_COLUMN);
    page_write(page, STYLE_FAINT, "// %lu bytes, from byte %ld of a line", type->size,
               -boundary_before(layout, 0));
}
