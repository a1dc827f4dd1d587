#include "analyzer/compare/difference.h"

#include "analyzer/model/each.h"

/* Two runs of one program differ by this much. */
#define NOISE 1.25

static enum change_kind compare(const struct brief *before, const struct brief *after) {
    double ratio = before->seconds > 0 && after->seconds > 0 ? after->seconds / before->seconds
                                                             : after->share / before->share;
    return ratio > NOISE ? CHANGE_WORSE : ratio < 1 / NOISE ? CHANGE_BETTER : CHANGE_NONE;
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
        if (MAX(brief->share, old ? old->share : 0) >= least_share)
            g_array_append_vals(
                changes,
                &(struct change){old ? compare(old, brief)
                                 : before->doubt || brief->share < before->least_share
                                     ? CHANGE_FIRST_SEEN
                                     : CHANGE_NEW,
                                 old, brief},
                1);
    }
    EACH_ELEMENT (struct brief, old, before->briefs) {
        const struct brief *still = digest_match(after, old);
        if (!g_hash_table_contains(paired, old) && old->share >= least_share)
            g_array_append_vals(changes,
                                &(struct change){still ? compare(old, still)
                                                 : after->doubt || old->share < after->least_share
                                                     ? CHANGE_UNSEEN
                                                     : CHANGE_FIXED,
                                                 old, still},
                                1);
    }
    g_array_sort(changes, by_kind);
    return changes;
}
