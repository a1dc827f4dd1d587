#include "analyzer/views/changes.h"

#include "analyzer/model/each.h"
#include "analyzer/views/json_values.h"
#include "analyzer/views/words.h"

#define DETAIL 12

static const char *const WORDS[] = {
    [CHANGE_NEW] = "new",       [CHANGE_WORSE] = "worse",   [CHANGE_BETTER] = "better",
    [CHANGE_FIXED] = "fixed",   [CHANGE_UNSEEN] = "unseen", [CHANGE_FIRST_SEEN] = "seen",
    [CHANGE_NONE] = "unchanged"};

static void write_cost(struct page *page, const struct brief *brief) {
    if (!brief)
        page_write(page, STYLE_PLAIN, "none found");
    else if (brief->expected > brief->share)
        page_write(page, STYLE_PLAIN, "%.1f%% here, and %.1f%% or more expected on more CPUs",
                   100 * brief->share, 100 * brief->expected);
    else if (brief->seconds < 0)
        page_write(page, STYLE_PLAIN, "%.1f%%", 100 * brief->share);
    else
        page_write(page, STYLE_PLAIN, "%.2f s (%.1f%%)", brief->seconds, 100 * brief->share);
}

static double seconds_of(const struct brief *brief) {
    return brief ? brief->seconds : 0;
}

static void write_change(struct page *page, const struct change *change) {
    const struct brief *brief = change->after ? change->after : change->before;
    g_autofree char *title = brief_title(brief);
    page_line(page, 0, DETAIL);
    page_write(page,
               change->kind <= CHANGE_WORSE   ? STYLE_BAD
               : change->kind <= CHANGE_FIXED ? STYLE_GOOD
                                              : STYLE_FAINT,
               "%s", WORDS[change->kind]);
    page_pad(page, DETAIL);
    page_write(page, STYLE_PLAIN, "%s sharing: ", brief->kind == SHARING_FALSE ? "false" : "true");
    page_write(page, STYLE_STRONG, "%s", title);
    page_line(page, DETAIL, DETAIL);
    write_cost(page, change->before);
    page_write(page, STYLE_PLAIN, " -> ");
    write_cost(page, change->after);
    if (seconds_of(change->before) >= 0 && seconds_of(change->after) >= 0)
        page_write(page, STYLE_PLAIN, ", %+.2f s",
                   seconds_of(change->after) - seconds_of(change->before));
    if (change->kind >= CHANGE_UNSEEN)
        page_write(page, STYLE_FAINT,
                   change->kind == CHANGE_NONE ? ", which is within the noise"
                                               : ", which the other side may have missed");
}

static void write_doubt(struct page *page, const struct digest *digest) {
    if (!digest->doubt)
        return;
    page_line(page, 0, 2);
    page_write(page, STYLE_CAUTION, "Findings may be missing from %s. ", digest->path);
    page_write(page, STYLE_PLAIN, "%s", digest->doubt);
}

void changes_write_text(const GArray *changes, const struct digest *before,
                        const struct digest *after, struct page *page) {
    if (!changes->len)
        page_write(page, STYLE_PLAIN, "Neither has any findings.");
    EACH_ELEMENT (struct change, change, changes)
        write_change(page, change);
    page_gap(page);
    if (before->cpu_seconds > 0 && after->cpu_seconds > 0)
        page_write(page, STYLE_STRONG, "CPU time: %.2f s -> %.2f s (%+.0f%%).", before->cpu_seconds,
                   after->cpu_seconds, 100 * (after->cpu_seconds / before->cpu_seconds - 1));
    else
        page_write(page, STYLE_PLAIN, "Shares are of %s, then of %s.", before->measure,
                   after->measure);
    write_doubt(page, before);
    write_doubt(page, after);
    page_line(page, 0, 0);
}

static void set_seconds(json_object *object, double seconds) {
    if (seconds >= 0)
        set_real(object, "cpu_seconds", seconds);
    else
        set_child(object, "cpu_seconds", NULL);
}

static void set_cost(json_object *object, const char *key, const struct brief *brief) {
    json_object *cost = set_child(object, key, brief ? json_object_new_object() : NULL);
    if (!cost)
        return;
    set_real(cost, "cpu_share", brief->share);
    set_seconds(cost, brief->seconds);
    set_real(cost, "least_share", brief->range.low);
    set_real(cost, "most_share", brief->range.high);
    set_real(cost, "least_expected_share", brief->expected);
}

static void set_digest(json_object *object, const char *key, const struct digest *digest) {
    json_object *summary = set_child(object, key, json_object_new_object());
    set_text(summary, "recording", digest->path);
    set_text(summary, "doubt", digest->doubt);
    set_seconds(summary, digest->cpu_seconds);
}

void changes_write_json(const GArray *changes, const struct digest *before,
                        const struct digest *after, FILE *stream) {
    json_object *root = json_object_new_object();
    set_count(root, "schema", 1);
    set_digest(root, "old", before);
    set_digest(root, "new", after);
    json_object *list = set_child(root, "changes", json_object_new_array());
    EACH_ELEMENT (struct change, change, changes) {
        const struct brief *brief = change->after ? change->after : change->before;
        json_object *entry = append_object(list);
        set_text(entry, "change", WORDS[change->kind]);
        set_text(entry, "kind", sharing_word(brief->kind));
        json_object *names = set_child(entry, "names", json_object_new_array());
        EACH_POINTER (char, name, brief->names)
            json_object_array_add(names, new_text(name));
        set_cost(entry, "old", change->before);
        set_cost(entry, "new", change->after);
    }
    json_write(root, stream);
}
