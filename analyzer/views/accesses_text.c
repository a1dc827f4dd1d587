#include "analyzer/views/accesses_text.h"

#include "analyzer/model/each.h"
#include "analyzer/views/frame_text.h"
#include "analyzer/views/paths_text.h"
#include "analyzer/views/picture.h"
#include "analyzer/views/words.h"
#include "common/system/files.h"

#define MOST_VARIABLES 6
#define MOST_ACCESSES 4 /* for each variable */
#define MOST_THREADS 4
#define MOST_FRAMES 3
#define LEAST_SHARE_SHOWN 0.0005

void write_share(struct page *page, enum style style, double share) {
    page_write(page, style, "%.*f%%", share_decimals(share), 100 * share);
}

void write_frame(struct page *page, const char *lead, const struct source_frame *frame) {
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

static void write_allocation(struct page *page, const struct reported_access *access) {
    const GArray *frames = access->allocation;
    for (guint i = 0; i < MIN(frames->len, MOST_FRAMES); i++) {
        const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
        write_frame(page,
                    i == 0              ? access->object->inferred ? "likely from" : "allocated at"
                    : frame[-1].inlined ? "  inlined into"
                                        : "  called from",
                    frame);
    }
}

/* Neighbouring accesses to one variable. */
struct group {
    struct reported_access **first, **end;
    byte_set bytes;
    double weight;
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
        write_allocation(page, access);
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
    const struct memory_samples *memory = &access->memory;
    if (memory->count) {
        page_line(page, DETAIL, DETAIL + 2);
        page_write(page, STYLE_PLAIN, "%lu memory sample%s", memory->count, PLURAL(memory->count));
        if (memory->hitm + memory->peer)
            page_write(page, STYLE_PLAIN, ", %lu from another core's cache",
                       memory->hitm + memory->peer);
        if (memory->timed)
            page_write(page, STYLE_PLAIN, ", mean latency %lu cycles",
                       memory->cycles / memory->timed);
    }
    write_code(page, access->frames);
    paths_write(page, DETAIL, access->paths);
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
        group->weight += accesses[i]->weight;
    }
    return groups;
}

static bool is_among_costliest(const struct group *group, const GArray *groups) {
    unsigned ahead = 0;
    EACH_ELEMENT (struct group, other, groups)
        ahead += other->weight > group->weight || (other->weight == group->weight && other < group);
    return ahead < MOST_VARIABLES;
}

void write_accesses(struct page *page, const struct report *report,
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
