#include "analyzer/views/text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/words.h"
#include "common/system/files.h"

#define INDENT 3
#define DETAIL 16
#define LABEL_WIDTH 24
#define MOST_LINES 2
#define MOST_ROWS 8
#define MOST_ACCESSES 4 /* for each variable */
#define MOST_THREADS 4
#define MOST_FRAMES 3
#define LONGEST_NAME 80

#define PLURAL(count) ((count) == 1 ? "" : "s")

static void write_share(struct page *page, enum style style, double share) {
    page_write(page, style, "%.*f%%", share < 0.095, 100 * share);
}

/* Long C++ names lose their template arguments. */
static char *shorten(const char *name) {
    GString *kept = g_string_new("");
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool opens = *at == '<' && at > name && g_ascii_isalnum(at[-1]) &&
                     !g_str_has_suffix(kept->str, "operator");
        if (depth == 0)
            g_string_append_c(kept, *at);
        if (opens || (depth && *at == '<'))
            depth++;
        else if (depth && *at == '>' && --depth == 0)
            g_string_append(kept, "...>");
    }
    g_autofree char *brief = g_string_free(kept, FALSE);
    return printable_within(strlen(name) > LONGEST_NAME / 2 && depth == 0 ? brief : name,
                            LONGEST_NAME);
}

static void write_frame(struct page *page, const char *lead, const struct source_frame *frame) {
    page_line(page, DETAIL, DETAIL + 2);
    page_write(page, STYLE_FAINT, "%s ", lead);
    if (frame->function) {
        g_autofree char *function = shorten(frame->function);
        page_write(page, STYLE_PLAIN, "%s  ", function);
    }
    if (frame->file && frame->line && !frame->library)
        page_write(page, STYLE_STRONG, "%s:%u", path_basename(frame->file), frame->line);
    else if (frame->file && frame->inlined)
        page_write(page, STYLE_PLAIN, "%s:%u", path_basename(frame->file), frame->line);
    else
        page_write(page, STYLE_PLAIN, "%s%s0x%lx", frame->module ? frame->module : "",
                   frame->module ? "+" : "", frame->address);
}

static void write_code(struct page *page, const GArray *frames) {
    const struct source_frame *first = (const struct source_frame *)(void *)frames->data,
                              *user = user_frame(frames);
    if (!user)
        return;
    write_frame(page, "at", user);
    for (const struct source_frame *outer = user + 1;
         outer < first + frames->len && outer <= user + MOST_FRAMES; outer++) {
        if (!outer->library)
            write_frame(page, "inlined into", outer);
    }
    if (user > first)
        write_frame(page, "inside", user - 1);
}

static void write_threads(struct page *page, const GArray *threads) {
    for (guint i = 0; i < MIN(threads->len, MOST_THREADS); i++) {
        const struct named_thread *named = &g_array_index(threads, struct named_thread, i);
        g_autofree char *name = shorten(named->name);
        page_write(page, STYLE_PLAIN, "%s %s (tid %lu)", i ? "," : " by", name, named->thread->tid);
    }
    if (threads->len > MOST_THREADS)
        page_write(page, STYLE_PLAIN, " and %u more", threads->len - MOST_THREADS);
}

static void write_variable(struct page *page, const struct reported_access *access) {
    page_line(page, INDENT, DETAIL - 2);
    if (access->size == 1)
        page_write(page, STYLE_PLAIN, "byte %u", access->offset);
    else
        page_write(page, STYLE_PLAIN, "%u-%u", access->offset, access->offset + access->size - 1);
    page_pad(page, DETAIL - 5);
    page_write(page, STYLE_STRONG, "%s",
               access->data.variable ? access->data.variable : access->data.storage);
    if (access->data.variable && !(access->object && access->object->kind == OBJECT_MODULE))
        page_write(page, STYLE_PLAIN, "  (%s)", access->data.storage);
    if (access->flags & ACCESS_IMPRECISE)
        page_write(page, STYLE_FAINT, "  (some of these bytes)");
    for (guint i = 0; i < MIN(access->allocation->len, MOST_FRAMES); i++) {
        const struct source_frame *frame =
            &g_array_index(access->allocation, struct source_frame, i);
        write_frame(page,
                    i == 0              ? "allocated at"
                    : frame[-1].inlined ? "  inlined into"
                                        : "  called from",
                    frame);
    }
}

static bool same_variable(const struct reported_access *a, const struct reported_access *b) {
    return a->offset == b->offset && a->size == b->size && a->data.variable == b->data.variable &&
           a->data.family == b->data.family && !((a->flags ^ b->flags) & ACCESS_IMPRECISE);
}

static void write_accesses(struct page *page, const struct report *report,
                           const struct reported_line *line) {
    const struct reported_access *previous = NULL;
    unsigned listed = 0;
    EACH_POINTER (struct reported_access, access, line->accesses) {
        if (!previous || !same_variable(previous, access)) {
            write_variable(page, access);
            listed = 0;
        }
        previous = access;
        if (++listed > MOST_ACCESSES + 1)
            continue;
        page_line(page, DETAIL - 3, DETAIL);
        if (listed > MOST_ACCESSES) {
            page_write(page, STYLE_FAINT, "and more places, which --format json lists");
            continue;
        }
        page_write(page, access->flags & ACCESS_WRITE ? STYLE_BAD : STYLE_READ, "%s",
                   operation_word(access->flags));
        write_threads(page, access->threads);
        if (access->time > 0) {
            page_write(page, STYLE_PLAIN, ": %s", access->borrowed ? "about " : "");
            write_share(page, STYLE_PLAIN, access->time / report->totals.cpu_time);
        } else {
            page_write(page, STYLE_FAINT, ": costs this thread little");
        }
        write_code(page, access->frames);
    }
}

struct row {
    struct named_thread thread;
    uint8_t flags[LINE_SIZE];
};

static GArray *rows_of(const struct reported_line *line) {
    GArray *rows = NEW_ARRAY(struct row);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    EACH_POINTER (struct reported_access, access, line->accesses) {
        EACH_ELEMENT (struct named_thread, named, access->threads) {
            guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, named->thread));
            if (!place) {
                g_array_append_vals(rows, &(struct row){.thread = *named}, 1);
                g_hash_table_insert(places, (gpointer)named->thread,
                                    GUINT_TO_POINTER(place = rows->len));
            }
            for (unsigned byte = access->offset; byte < access->offset + access->size; byte++)
                g_array_index(rows, struct row, place - 1).flags[byte] |=
                    access->flags | ACCESS_CANDIDATE;
        }
    }
    return rows;
}

static void write_row(struct page *page, const struct row *row) {
    g_autofree char *tid = g_strdup_printf(" %lu", row->thread.thread->tid % 100000000);
    g_autofree char *name = printable_within(row->thread.name, LABEL_WIDTH - (unsigned)strlen(tid));
    page_line(page, INDENT, INDENT);
    page_write(page, STYLE_PLAIN, "%s%s", name, tid);
    for (unsigned byte = 0, run; byte < LINE_SIZE; byte += run) {
        uint8_t flags = row->flags[byte];
        for (run = 1; (byte + run) % WORD_SIZE && row->flags[byte + run] == flags;)
            run++;
        page_pad(page, INDENT + LABEL_WIDTH + 1 + byte + byte / (unsigned)WORD_SIZE);
        enum style style = flags & ACCESS_WRITE ? STYLE_BAD : flags ? STYLE_READ : STYLE_FAINT;
        const char *marks = flags & ACCESS_WRITE  ? "WWWWWWWW"
                            : flags & ACCESS_READ ? "rrrrrrrr"
                            : flags               ? "????????"
                                                  : "........";
        page_write(page, style, "%.*s", (int)run, marks);
    }
}

static void write_picture(struct page *page, const struct reported_line *line) {
    page_line(page, INDENT, INDENT);
    page_write(page, STYLE_FAINT, "line 0x%lx", line->address);
    for (unsigned word = 0; word < WORDS_PER_LINE; word++) {
        page_pad(page, INDENT + LABEL_WIDTH + 1 + word * ((unsigned)WORD_SIZE + 1));
        page_write(page, STYLE_FAINT, "%lu", word * WORD_SIZE);
    }
    g_autoptr(GArray) rows = rows_of(line);
    for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++)
        write_row(page, &g_array_index(rows, struct row, i));
    if (rows->len > MOST_ROWS) {
        page_line(page, INDENT, INDENT);
        page_write(page, STYLE_FAINT, "and %u more thread%s", rows->len - MOST_ROWS,
                   PLURAL(rows->len - MOST_ROWS));
    }
}

static void write_finding(struct page *page, const struct report *report,
                          const struct finding *finding, unsigned number) {
    bool is_false = finding->kind == SHARING_FALSE;
    page_gap(page);
    page_line(page, 0, INDENT);
    page_write(page, is_false ? STYLE_BAD : STYLE_CAUTION, "%u. %s sharing: ", number,
               is_false ? "False" : "True");
    write_share(page, STYLE_STRONG, finding->cpu_share);
    page_write(page, STYLE_PLAIN, " of CPU time (%.2f s) on %u cache line%s, shown by %s",
               finding->time / SECOND, finding->line_count, PLURAL(finding->line_count),
               evidence_word(finding));
    if (finding->estimated_time > finding->time / 100) {
        page_line(page, INDENT, INDENT);
        page_write(page, STYLE_PLAIN,
                   "%.2f s of that is an estimate for further lines that the same code touches.",
                   finding->estimated_time / SECOND);
    }
    for (guint i = 0; i < MIN(finding->lines->len, MOST_LINES); i++) {
        page_gap(page);
        write_picture(page, finding->lines->pdata[i]);
        page_gap(page);
        write_accesses(page, report, finding->lines->pdata[i]);
    }
    page_gap(page);
    page_line(page, INDENT, INDENT);
    page_write(page, STYLE_GOOD, "Advice: ");
    page_write(page, STYLE_PLAIN, "%s", finding->advice);
}

static void write_summary(struct page *page, const struct report *report) {
    const struct totals *totals = &report->totals;
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local((gint64)(report->profile->wall_time / SECOND));
    g_autofree char *date =
        time && report->profile->wall_time ? g_date_time_format(time, ", %F %T") : NULL;
    page_gap(page);
    if (report->findings->len) {
        page_write(page, STYLE_FAINT,
                   "W is written, r only read. Percentages are of all CPU time.");
        page_line(page, 0, 0);
    }
    page_write(page, STYLE_FAINT, "%lu clock sample%s and %lu watchpoint hit%s from %u thread%s",
               totals->samples, PLURAL(totals->samples), totals->hits, PLURAL(totals->hits),
               totals->threads, PLURAL(totals->threads));
    if (totals->processes > 1)
        page_write(page, STYLE_FAINT, " in %u processes", totals->processes);
    page_write(page, STYLE_FAINT, "; %.2f s of CPU time.", totals->cpu_time / SECOND);
    page_line(page, 0, 2);
    page_write(page, STYLE_FAINT, "Recording: %s%s", report->profile->path, date ? date : "");
    page_line(page, 0, 0);
}

void report_write_text(const struct report *report, struct page *page) {
    static const enum style styles[] = {[CONCLUSION_FALSE_SHARING] = STYLE_BAD,
                                        [CONCLUSION_CLEAN] = STYLE_GOOD,
                                        [CONCLUSION_UNKNOWN] = STYLE_CAUTION};
    page_write(page, styles[report->conclusion], "%s", report->headline);
    if (report->explanation) {
        page_line(page, 0, 0);
        page_write(page, STYLE_PLAIN, "%s", report->explanation);
    }
    for (guint i = 0; i < report->findings->len; i++)
        write_finding(page, report, report->findings->pdata[i], i + 1);
    if (report->warnings->len)
        page_gap(page);
    EACH_POINTER (char, warning, report->warnings) {
        page_line(page, 0, 2);
        page_write(page, STYLE_CAUTION, "Warning: ");
        page_write(page, STYLE_PLAIN, "%s", warning);
    }
    write_summary(page, report);
}
