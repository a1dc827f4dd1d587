#include "analyzer/compare/difference.h"

#include "analyzer/model/each.h"

/* The seconds alone move with the machine and the amount of work, and the share alone moves with
 * the other findings. So a change must show in both, and be beyond the share's intervals. */
static bool exceeds(const struct brief *a, const struct brief *b) {
    return a->range.low > RUN_TO_RUN_NOISE * b->range.high &&
           (a->seconds < 0 || b->seconds < 0 || a->seconds > RUN_TO_RUN_NOISE * b->seconds);
}

static enum change_kind compare(const struct brief *before, const struct brief *after) {
    return exceeds(after, before)   ? CHANGE_WORSE
           : exceeds(before, after) ? CHANGE_BETTER
                                    : CHANGE_NONE;
}

static bool is_absent_from(const struct digest *digest, const struct brief *brief) {
    return !digest->doubt && digest_would_show(digest, brief, digest->visible_share);
}

static double weight_of(const struct brief *brief) {
    return brief ? brief_weight(brief) : 0;
}

static gint by_kind(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct change *)a)->kind, ((const struct change *)b)->kind);
}

GArray *changes_between(const struct digest *before, const struct digest *after,
                        double least_share) {
    GArray *changes = NEW_ARRAY(struct change);
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    EACH_ELEMENT (struct brief, brief, after->briefs) {
        const struct brief *old = digest_match(before, brief);
        g_hash_table_add(paired, (gpointer)old);
        if (MAX(weight_of(brief), weight_of(old)) >= least_share)
            g_array_append_vals(changes,
                                &(struct change){old ? compare(old, brief)
                                                 : !is_absent_from(before, brief)
                                                     ? CHANGE_FIRST_SEEN
                                                     : CHANGE_NEW,
                                                 old, brief},
                                1);
    }
    EACH_ELEMENT (struct brief, old, before->briefs) {
        const struct brief *still = digest_match(after, old);
        if (!g_hash_table_contains(paired, old) && weight_of(old) >= least_share)
            g_array_append_vals(changes,
                                &(struct change){still                         ? compare(old, still)
                                                 : !is_absent_from(after, old) ? CHANGE_UNSEEN
                                                                               : CHANGE_FIXED,
                                                 old, still},
                                1);
    }
    g_array_sort(changes, by_kind);
    return changes;
}
