#include "analyzer/views/text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/picture.h"
#include "analyzer/views/struct_text.h"
#include "analyzer/views/types_text.h"
#include "analyzer/views/words.h"
#include "common/system/files.h"

#define DETAIL 16
#define MOST_LINES 2
#define MOST_VARIABLES 6
#define MOST_ACCESSES 4 /* for each variable */
#define MOST_THREADS 4
#define MOST_FRAMES 3
#define LONGEST_NAME 80
#define LEAST_SHARE_SHOWN 0.0005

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

static void write_allocation(struct page *page, const GArray *frames) {
    for (guint i = 0; i < MIN(frames->len, MOST_FRAMES); i++) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        write_frame(page,
                    i == 0              ? "allocated at"
                    : frame[-1].inlined ? "  inlined into"
                                        : "  called from",
                    frame);
    }
}

/* Neighbouring accesses to one variable. */
struct group {
    struct reported_access **first, **end;
    byte_set bytes;
    double time;
};

static void write_variable(struct page *page, const struct group *group,
                           const struct object *previous) {
    const struct reported_access *access = *group->first;
    unsigned last = last_byte(group->bytes);
    page_line(page, FINDING_INDENT, DETAIL - 2);
    page_write(page, STYLE_PLAIN, "%u", access->offset);
    if (last > access->offset)
        page_write(page, STYLE_PLAIN, "-%u", last);
    page_pad(page, DETAIL - 5);
    page_write(page, STYLE_STRONG, "%s",
               access->data.variable ? access->data.variable : access->data.storage);
    if (access->data.variable && !(access->object && access->object->kind == OBJECT_MODULE))
        page_write(page, STYLE_PLAIN, "  (%s)", access->data.storage);
    if (access->flags & ACCESS_IMPRECISE)
        page_write(page, STYLE_FAINT, "  (some of these bytes)");
    if (access->object != previous)
        write_allocation(page, access->allocation);
}

static void write_access(struct page *page, const struct report *report,
                         const struct reported_access *access) {
    double share = access->time / report->totals.cpu_time;
    page_line(page, DETAIL - 3, DETAIL);
    page_write(page, access->flags & ACCESS_WRITE ? STYLE_BAD : STYLE_READ, "%s",
               operation_word(access->flags));
    write_threads(page, access->threads);
    if (share >= LEAST_SHARE_SHOWN) {
        page_write(page, STYLE_PLAIN, ": %s", access->borrowed ? "about " : "");
        write_share(page, STYLE_PLAIN, share);
    }
    write_code(page, access->frames);
}

static bool belongs_to(const struct group *group, const struct reported_access *access) {
    const struct reported_access *first = *group->first;
    return first->data.variable == access->data.variable &&
           first->data.family == access->data.family &&
           !((first->flags ^ access->flags) & ACCESS_IMPRECISE) &&
           ((group->bytes & access->bytes) ||
            (first->data.variable && first->object == access->object && first->object &&
             first->object->kind == OBJECT_MODULE));
}

static GArray *groups_of(const struct reported_line *line) {
    GArray *groups = NEW_ARRAY(struct group);
    struct reported_access **accesses = (struct reported_access **)line->accesses->pdata;
    for (guint i = 0; i < line->accesses->len; i++) {
        if (!groups->len ||
            !belongs_to(&g_array_index(groups, struct group, groups->len - 1), accesses[i]))
            g_array_append_vals(groups, &(struct group){.first = &accesses[i]}, 1);
        struct group *group = &g_array_index(groups, struct group, groups->len - 1);
        group->end = &accesses[i + 1];
        group->bytes |= accesses[i]->bytes;
        group->time += accesses[i]->time;
    }
    return groups;
}

static bool is_among_costliest(const struct group *group, const GArray *groups) {
    unsigned ahead = 0;
    EACH_ELEMENT (struct group, other, groups)
        ahead += other->time > group->time || (other->time == group->time && other < group);
    return ahead < MOST_VARIABLES;
}

static void write_accesses(struct page *page, const struct report *report,
                           const struct reported_line *line) {
    g_autoptr(GArray) groups = groups_of(line);
    const struct object *previous = NULL;
    unsigned left_out = line->accesses->len;
    EACH_ELEMENT (struct group, group, groups) {
        if (!is_among_costliest(group, groups))
            continue;
        write_variable(page, group, previous);
        previous = (*group->first)->object;
        for (struct reported_access **at = group->first;
             at < MIN(group->end, group->first + MOST_ACCESSES); at++, left_out--)
            write_access(page, report, *at);
    }
    if (left_out) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(page, STYLE_FAINT, "and %u more, which --format json lists", left_out);
    }
}

static void write_finding(struct page *page, const struct report *report,
                          const struct finding *finding, unsigned number) {
    bool is_false = finding->kind == SHARING_FALSE;
    page_gap(page);
    page_line(page, 0, FINDING_INDENT);
    page_write(page, is_false ? STYLE_BAD : STYLE_CAUTION, "%u. %s sharing: ", number,
               is_false ? "False" : "True");
    write_share(page, STYLE_STRONG, finding->cpu_share);
    page_write(page, STYLE_PLAIN, " of CPU time (%.2f s) on %u cache line%s, shown by %s",
               finding->time / SECOND, finding->line_count, PLURAL(finding->line_count),
               evidence_word(finding));
    if (finding->estimated_time > finding->time / 100) {
        page_line(page, FINDING_INDENT, FINDING_INDENT);
        page_write(page, STYLE_PLAIN,
                   "%.2f s of that is an estimate for further lines that the same code touches.",
                   finding->estimated_time / SECOND);
    }
    for (guint i = 0; i < MIN(finding->lines->len, is_false ? MOST_LINES : 1); i++) {
        page_gap(page);
        picture_write(page, finding->lines->pdata[i]);
        page_gap(page);
        write_accesses(page, report, finding->lines->pdata[i]);
    }
    if (finding->layout && is_false) {
        page_gap(page);
        struct_write(page, finding->layout);
    }
    page_gap(page);
    page_line(page, FINDING_INDENT, FINDING_INDENT + 8);
    page_write(page, STYLE_GOOD, "Advice: ");
    page_write(page, STYLE_PLAIN, "%s", finding->advice);
    if (finding->gain.high > 0) {
        int decimals = finding->gain.high < 1.5 ? 2 : 1;
        page_line(page, FINDING_INDENT, FINDING_INDENT + 8);
        page_write(page, STYLE_GOOD, "Gain:   ");
        page_write(page, STYLE_PLAIN, "an estimated %.*f to %.*f times as fast", decimals,
                   finding->gain.low, decimals, finding->gain.high);
    }
}

static void write_latent(struct page *page, const struct report *report) {
    page_gap(page);
    if (!report->latent->len)
        page_write(page, STYLE_PLAIN,
                   "Latent: no heap data is close enough to collide if the allocator shifted it.");
    EACH_ELEMENT (struct latent, latent, report->latent) {
        page_line(page, 0, FINDING_INDENT);
        page_write(page, STYLE_CAUTION, "Latent: ");
        page_write(page, STYLE_PLAIN,
                   "these are %lu bytes apart, and would share a line if the allocator shifted "
                   "them. They take ",
                   latent->distance);
        write_share(page, STYLE_PLAIN, latent->cpu_share);
        page_write(page, STYLE_PLAIN, " of CPU time.");
        for (const struct latent_party *party = latent->parties; party < latent->parties + 2;
             party++) {
            page_line(page, DETAIL - 5, DETAIL - 2);
            page_write(page, STYLE_STRONG, "%s",
                       party->data.variable ? party->data.variable : party->data.storage);
            page_write(page, STYLE_PLAIN, ", used by %s (tid %lu)", party->thread.name,
                       party->thread.thread->tid);
            write_frame(page, "allocated at", &party->allocation);
        }
    }
}

static void write_summary(struct page *page, const struct report *report) {
    const struct totals *totals = &report->totals;
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local((gint64)(report->profile->wall_time / SECOND));
    g_autofree char *date =
        time && report->profile->wall_time ? g_date_time_format(time, ", %F %T") : NULL;
    if (report->profile->source != SOURCE_OF_ACCESSES) {
        page_line(page, 0, 0);
        return;
    }
    page_gap(page);
    if (report->findings->len && !report->options.by_type) {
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

static void write_verdict(struct page *page, const struct report *report) {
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
    if (report->options.latent)
        write_latent(page, report);
}

void report_write_text(const struct report *report, struct page *page) {
    if (report->options.by_type)
        types_write(page, report);
    else
        write_verdict(page, report);
    if (report->warnings->len)
        page_gap(page);
    EACH_POINTER (char, warning, report->warnings) {
        page_line(page, 0, 2);
        page_write(page, STYLE_CAUTION, "Warning: ");
        page_write(page, STYLE_PLAIN, "%s", warning);
    }
    write_summary(page, report);
}
