#include "analyzer/verdict/spread.h"

#include "analyzer/evidence/observe.h"
#include "analyzer/model/each.h"

#define LEAST_CONTENDED_LINES 3

struct site {
    uint64_t instruction;
    const void *origin; /* an allocation's stack, or the module or mapping */
    double examined_time, unexamined_time;
    double borrowed_time, contended_borrowed_time;
    double time[SHARING_KINDS];
    unsigned lines[SHARING_KINDS];
    const struct contention *last_counted;
};

struct spread {
    GHashTable *sites;
};

static guint hash_site(gconstpointer key) {
    const struct site *site = key;
    return (guint)hash_combine(site->instruction, (uintptr_t)site->origin);
}

static gboolean same_site(gconstpointer first, gconstpointer second) {
    const struct site *a = first, *b = second;
    return a->instruction == b->instruction && a->origin == b->origin;
}

static struct site *site_of(struct spread *spread, const struct touch *touch) {
    const struct object *object = touch->source->object;
    struct site key = {.instruction = touch->event->instruction,
                       .origin = object && object->kind == OBJECT_HEAP
                                     ? (const void *)object->allocation
                                     : object};
    struct site *site = g_hash_table_lookup(spread->sites, &key);
    if (!site) {
        site = g_memdup2(&key, sizeof key);
        g_hash_table_add(spread->sites, site);
    }
    return site;
}

static bool is_borrowed(const struct touch *touch) {
    return touch->source != touch->event;
}

struct spread *spread_new(const struct lines *lines, GArray *contentions) {
    struct spread *spread = g_new(struct spread, 1);
    spread->sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL);
    if (!contentions->len)
        return spread;
    g_autoptr(GHashTable) contended = g_hash_table_new(NULL, NULL);
    EACH_ELEMENT (struct contention, contention, contentions) {
        g_hash_table_add(contended, (gpointer)contention->line);
        EACH_ELEMENT (struct charge, charge, contention->charges) {
            struct site *site = site_of(spread, charge->touch);
            site->time[contention->kind] += charge->time;
            site->lines[contention->kind] += site->last_counted != contention;
            site->last_counted = contention;
            site->contended_borrowed_time += is_borrowed(charge->touch) ? charge->time : 0;
        }
    }
    EACH_POINTER (struct line, line, lines->all) {
        bool examined = line->hit ||
                        (!line->timed && line->touches->len >= 2 * LEAST_MEMORY_SAMPLES) ||
                        g_hash_table_contains(contended, line);
        EACH_ELEMENT (struct touch, touch, line->touches) {
            if (touch->weight <= 0 || !touch->accompanied)
                continue;
            struct site *site = site_of(spread, touch);
            *(examined ? &site->examined_time : &site->unexamined_time) += touch->weight;
            site->borrowed_time += is_borrowed(touch) ? touch->weight : 0;
        }
    }
    return spread;
}

void spread_free(struct spread *spread) {
    g_hash_table_unref(spread->sites);
    g_free(spread);
}

void spread_reweigh_borrowed(struct spread *spread, struct contention *contention) {
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct site *site = site_of(spread, charge->touch);
        /* Where lines were left unwatched, spread_estimate() accounts for the instruction's other
         * time. */
        if (charge->time <= 0 || !is_borrowed(charge->touch) ||
            site->lines[contention->kind] >= LEAST_CONTENDED_LINES)
            continue;
        double part = site->contended_borrowed_time / site->borrowed_time;
        double time = charge->time * TRANSFER_WEIGHT / (1 + part * (TRANSFER_WEIGHT - 1));
        contention->time += time - charge->time;
        charge->time = time;
    }
}

bool spread_bears_out(struct spread *spread, const struct contention *contention) {
    enum sharing kind = contention->kind,
                 other = kind == SHARING_FALSE ? SHARING_TRUE : SHARING_FALSE;
    EACH_ELEMENT (struct charge, charge, contention->charges) {
        const struct site *site = site_of(spread, charge->touch);
        if (contention->sightings > 1 ||
            (charge->time > 0 && site->lines[kind] >= LEAST_CONTENDED_LINES &&
             site->time[kind] > 2 * site->time[other]))
            return true;
    }
    return false;
}

double spread_estimate(struct spread *spread, GPtrArray *contentions) {
    double time = 0;
    if (contentions->len < LEAST_CONTENDED_LINES)
        return 0;
    EACH_POINTER (struct contention, contention, contentions) {
        EACH_ELEMENT (struct charge, charge, contention->charges) {
            const struct site *site = site_of(spread, charge->touch);
            if (charge->time > 0)
                time += charge->time * site->unexamined_time / site->examined_time;
        }
    }
    return time;
}
