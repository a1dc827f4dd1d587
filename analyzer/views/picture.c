#include "analyzer/views/picture.h"

#include "analyzer/model/each.h"

#define LABEL_WIDTH 24
#define MOST_ROWS 8
#define TOUCHED 0x80 /* joins enum access_flags, which may all be unknown */

char picture_mark(uint8_t flags) {
    return (char)(flags & ACCESS_WRITE ? 'W' : flags & ACCESS_READ ? 'r' : flags ? '?' : '.');
}

GArray *picture_rows(const struct reported_line *line) {
    GArray *rows = NEW_ARRAY(struct picture_row);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    EACH_POINTER (struct reported_access, access, line->accesses) {
        EACH_ELEMENT (struct named_thread, named, access->threads) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, named->thread));
            if (!place) {
                g_array_append_vals(rows, &(struct picture_row){.thread = *named}, 1);
                g_hash_table_insert(places, (gpointer)named->thread,
                                    GUINT_TO_POINTER(place = rows->len));
            }
            for (byte_set bytes = access->bytes; bytes; bytes &= bytes - 1)
                g_array_index(rows, struct picture_row, place - 1).flags[first_byte(bytes)] |=
                    (access->flags & ACCESS_READ) |
                    (access->written_bytes >> first_byte(bytes) & 1 ? ACCESS_WRITE : 0) | TOUCHED;
        }
    }
    return rows;
}

static void write_row(struct page *page, const struct picture_row *row, unsigned start) {
    g_autofree char *tid = g_strdup_printf(" %lu", row->thread.thread->tid % 100000000);
    g_autofree char *name = printable_within(row->thread.name, LABEL_WIDTH - (unsigned)strlen(tid));
    page_line(page, FINDING_INDENT, FINDING_INDENT);
    page_write(page, STYLE_PLAIN, "%s%s", name, tid);
    for (unsigned byte = 0, run; byte < LINE_SIZE; byte += run) {
        uint8_t flags = row->flags[start + byte];
        for (run = 1; (byte + run) % WORD_SIZE && row->flags[start + byte + run] == flags;)
            run++;
        page_pad(page, FINDING_INDENT + LABEL_WIDTH + 1 + byte + byte / (unsigned)WORD_SIZE);
        enum style style = flags & ACCESS_WRITE ? STYLE_BAD : flags ? STYLE_READ : STYLE_FAINT;
        g_autofree char *marks = g_strnfill(run, picture_mark(flags));
        page_write(page, style, "%s", marks);
    }
}

void picture_write(struct page *page, const struct reported_line *line) {
    g_autoptr(GArray) rows = picture_rows(line);
    for (unsigned start = 0; start < line->size; start += LINE_SIZE) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(page, STYLE_FAINT, "line 0x%lx", line->address + start);
        for (unsigned byte = 0; byte < LINE_SIZE; byte += WORD_SIZE) {
            page_pad(page, FINDING_INDENT + LABEL_WIDTH + 1 + byte + byte / (unsigned)WORD_SIZE);
            page_write(page, STYLE_FAINT, "%u", start + byte);
        }
        for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++)
            write_row(page, &g_array_index(rows, struct picture_row, i), start);
    }
    if (rows->len > MOST_ROWS) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(page, STYLE_FAINT, "and %u more thread%s", rows->len - MOST_ROWS,
                   PLURAL(rows->len - MOST_ROWS));
    }
}
