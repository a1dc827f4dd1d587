#include "analyzer/evidence/sites.h"

#define ANY_OBJECT UINT64_MAX

static guint hash_site(gconstpointer key) {
    const struct site *site = key;
    return (guint)hash_combine(hash_combine(0, site->instruction), site->origin);
}

static gboolean same_site(gconstpointer first, gconstpointer second) {
    const struct site *a = first, *b = second;
    return a->instruction == b->instruction && a->origin == b->origin;
}

static guint hash_usage(gconstpointer key) {
    const struct site_usage *usage = key;
    return (guint)hash_combine((uint64_t)usage->site->index << 32, usage->thread->index);
}

static gboolean same_usage(gconstpointer first, gconstpointer second) {
    const struct site_usage *a = first, *b = second;
    return a->site == b->site && a->thread == b->thread;
}

struct sites sites_new(void) {
    return (struct sites){g_ptr_array_new_with_free_func(g_free),
                          g_hash_table_new(hash_site, same_site),
                          g_hash_table_new_full(hash_usage, same_usage, g_free, NULL)};
}

void sites_clear(struct sites *sites) {
    g_hash_table_unref(sites->usage);
    g_hash_table_unref(sites->by_key);
    g_ptr_array_unref(sites->all);
}

static uint64_t origin_of(const struct object *object) {
    enum { KIND_BITS = 3 };
    /* Only some of the untracked blocks are ever found. */
    if (!object || (object->kind == OBJECT_HEAP && !object->allocation))
        return 0;
    uint64_t which = object->kind == OBJECT_HEAP     ? (uintptr_t)object->allocation
                     : object->kind == OBJECT_MODULE ? location_module(object->location)
                                                     : object->space;
    return which << KIND_BITS | object->kind;
}

static struct site *find_or_add(struct sites *sites, uint64_t instruction, uint64_t origin) {
    struct site key = {.instruction = instruction, .origin = origin};
    struct site *site = g_hash_table_lookup(sites->by_key, &key);
    if (site)
        return site;
    key.index = sites->all->len;
    site = g_memdup2(&key, sizeof key);
    g_ptr_array_add(sites->all, site);
    g_hash_table_add(sites->by_key, site);
    site->any_object = origin == ANY_OBJECT ? site : find_or_add(sites, instruction, ANY_OBJECT);
    return site;
}

struct site *site_of(struct sites *sites, uint64_t instruction, const struct object *object) {
    return find_or_add(sites, instruction, origin_of(object));
}

struct site_usage *site_usage_of(const struct sites *sites, const struct site *site,
                                 const struct thread *thread) {
    struct site_usage key = {.site = site, .thread = thread};
    struct site_usage *usage = g_hash_table_lookup(sites->usage, &key);
    if (!usage)
        g_hash_table_add(sites->usage, usage = g_memdup2(&key, sizeof key));
    return usage;
}
