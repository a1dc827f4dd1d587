#include "analyzer/findings/by_type.h"

#include "analyzer/model/each.h"
#include "analyzer/naming/shape.h"
#include "analyzer/naming/spelling.h"

struct heading {
    const char *type;
    uint64_t size;
    const char *field;
    uint64_t offset;
};

/* The innermost of the user's structs, or else the variable, or else the allocation site. */
static struct heading heading_of(struct namer *namer, const struct data_name *name,
                                 const struct object *object) {
    const struct path *path = &name->path;
    for (unsigned i = name->root.type ? path->length + 1 : 0; i-- > 0;) {
        const struct type *type = path_level(path, i).from;
        if (!is_user_record(type) || !type->name)
            continue;
        struct path rest = path_find(type, path_level(path, i).offset, path->size);
        GString *field = g_string_new("");
        path_append(field, &rest, false);
        uint64_t offset = rest.length ? rest.steps[0].field->offset : rest.offset;
        return (struct heading){
            type->name, type->size,
            namer_keep(namer, g_string_free(field->len ? g_string_erase(field, 0, 1)
                                                       : g_string_append(field, "(whole)"),
                                            FALSE)),
            offset};
    }
    if (name->variable) {
        const char *plain = name->root.type ? spell_pointer(namer, &name->root, path, false) : NULL;
        return (struct heading){
            "(variables)", 0,
            plain ? plain
                  : NAMER_PRINT(namer, "%.*s", (int)strcspn(name->variable, "+"), name->variable),
            0};
    }
    g_autoptr(GArray) frames = namer_frames(namer, 0, object ? object->allocation : NULL);
    const struct source_frame *site = user_frame(frames);
    if (!site)
        return (struct heading){0};
    return (struct heading){
        "(heap blocks)", 0,
        site->function
            ? NAMER_PRINT(namer, "from %s", site->function)
            : NAMER_PRINT(namer, "from %s+0x%lx", site->module ? site->module : "", site->address),
        0};
}

void type_total_free(gpointer total) {
    g_array_unref(((struct type_total *)total)->fields);
    g_free(total);
}

static void add_time(struct report *report, GHashTable *types, struct heading heading, double time,
                     uint16_t flags) {
    struct type_total *total = g_hash_table_lookup(types, heading.type);
    if (!total) {
        total = g_new(struct type_total, 1);
        *total = (struct type_total){heading.type, heading.size, 0, NEW_ARRAY(struct field_total)};
        g_hash_table_insert(types, (gpointer)heading.type, total);
        g_ptr_array_add(report->types, total);
    }
    struct field_total *found = NULL;
    EACH_ELEMENT (struct field_total, field, total->fields)
        found = field->name == heading.field ? field : found;
    if (!found) {
        g_array_append_vals(total->fields,
                            &(struct field_total){.name = heading.field, .offset = heading.offset},
                            1);
        found = &g_array_index(total->fields, struct field_total, total->fields->len - 1);
    }
    total->share += time / report->totals.sampled_time;
    found->share += time / report->totals.sampled_time;
    found->samples++;
    found->flags |= flags;
}

static gint costliest_type_first(gconstpointer a, gconstpointer b) {
    return COMPARE((*(struct type_total *const *)b)->share,
                   (*(struct type_total *const *)a)->share);
}

static gint costliest_field_first(gconstpointer a, gconstpointer b) {
    return COMPARE(((const struct field_total *)b)->share, ((const struct field_total *)a)->share);
}

void by_type_total(struct report *report) {
    const struct profile *profile = report->profile;
    struct totals *totals = &report->totals;
    g_autoptr(GHashTable) types = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_ELEMENT (struct event, recorded, profile->events) {
        if (!recorded->weight)
            continue;
        struct event whole = event_with_shape(report->namer, recorded), *event = &whole;
        if (!event->flags)
            continue;
        struct data_name name = name_event(report->namer, event);
        struct heading heading = heading_of(report->namer, &name, event->object);
        totals->access_samples++;
        totals->named_samples += heading.type != NULL;
        totals->address_samples += event->address != 0;
        totals->named_address_samples += event->address && heading.type;
        if (heading.type)
            add_time(report, types, heading, event->weight, event->flags);
    }
    g_ptr_array_sort(report->types, costliest_type_first);
    EACH_POINTER (struct type_total, total, report->types)
        g_array_sort(total->fields, costliest_field_first);
}
