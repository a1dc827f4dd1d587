#include "analyzer/findings/advice.h"

#include "analyzer/model/each.h"
#include "common/system/files.h"

struct adviser {
    const struct finding *finding;
    const struct cause *cause;
    const struct reported_line *line;
    uint64_t size; /* of a line */
    GString *text;
};

#define SAY(adviser, ...) g_string_append_printf((adviser)->text, __VA_ARGS__)

static void say_place(struct adviser *adviser, struct source_place place) {
    if (place.file && place.line)
        SAY(adviser, " at %s:%u", path_basename(place.file), place.line);
}

static struct source_place place_of_frames(const GArray *frames) {
    const struct source_frame *frame = user_frame(frames);
    return frame && !frame->library ? (struct source_place){frame->file, frame->line}
                                    : (struct source_place){NULL, 0};
}

static void say_alignment(struct adviser *adviser, const struct type *type) {
    SAY(adviser,
        type && type->language == LANGUAGE_RUST ? "a #[repr(align(%lu))] wrapper" : "alignas(%lu)",
        adviser->size);
}

static const char *name_of(const struct type *type) {
    return type->name ? type->name : "this struct";
}

static const struct field *first_field(const struct type *type) {
    return type->fields && type->fields->len ? &g_array_index(type->fields, struct field, 0) : NULL;
}

/* malloc() knows nothing of a type's alignment, whereas new and Rust's allocator do. */
static void say_allocation_too(struct adviser *adviser) {
    const struct reported_access *access = adviser->cause->costliest;
    if (!access->object || access->object->kind != OBJECT_HEAP || access->object->aligned ||
        adviser->cause->type->language != LANGUAGE_C)
        return;
    SAY(adviser, " Allocate it with aligned_alloc(%lu, size)", adviser->size);
    say_place(adviser, place_of_frames(access->allocation));
    SAY(adviser, ".");
}

static bool is_used(const struct field_users *users) {
    return users->readers->len || users->writers->len;
}

/* Two fields may stay together if nobody writes either, or if one thread has both to itself. */
static bool get_along(const struct field_users *a, const struct field_users *b) {
    if (!a->writers->len && !b->writers->len)
        return true;
    const GArray *lists[] = {a->readers, a->writers, b->readers, b->writers};
    const struct thread *only = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH_ELEMENT (struct named_thread, named, lists[i]) {
            if (only && only != named->thread)
                return false;
            only = named->thread;
        }
    }
    return true;
}

/* The fields in the order that the advice leaves them in. */
static GPtrArray *order_fields(const struct layout *layout, bool readers_first) {
    GPtrArray *order = g_ptr_array_new();
    for (int pass = !readers_first; pass < 2; pass++) {
        EACH_ELEMENT (struct field_users, users, layout->fields) {
            bool read_mostly = users->readers->len && !users->writers->len;
            if (!readers_first || read_mostly == (pass == 0))
                g_ptr_array_add(order, users);
        }
    }
    return order;
}

static uint64_t alignment_of(const struct field *field) {
    uint64_t bits = field->offset | field->size | LINE_SIZE / 4;
    return bits & -bits;
}

/* Collects the fields that must start a line, and returns the struct's size after that. */
static uint64_t separate(const struct adviser *adviser, GPtrArray *order, GPtrArray *aligned) {
    const struct field_users *previous = NULL;
    uint64_t size = 0;
    EACH_POINTER (struct field_users, users, order) {
        bool starts_line = is_used(users) && previous && !get_along(previous, users);
        previous = is_used(users) ? users : previous;
        if (starts_line)
            g_ptr_array_add(aligned, (gpointer)users->field);
        size = roundup(size, starts_line ? adviser->size : alignment_of(users->field)) +
               users->field->size;
    }
    return MAX(roundup(size, adviser->size), adviser->cause->type->size);
}

static void say_read_mostly(struct adviser *adviser, GPtrArray *order) {
    SAY(adviser, "Move the read-mostly fields");
    for (guint i = 0; i < order->len; i++) {
        const struct field_users *users = order->pdata[i];
        if (users->readers->len && !users->writers->len)
            SAY(adviser, "%s %s", i ? "," : "",
                users->field->name ? users->field->name : users->field->type_name);
    }
    SAY(adviser, " together, to the top of %s. Then give the written ones lines of their own: ",
        name_of(adviser->cause->type));
}

/* A base class or an anonymous struct is aligned through its first member. */
static void say_aligned_field(struct adviser *adviser, const struct field *field) {
    const struct type *type = field->type;
    const struct field *first = first_field(type);
    if (!field->name && is_user_record(type) && first && first->place.line) {
        say_aligned_field(adviser, first);
    } else if (!field->name) {
        SAY(adviser, "__attribute__((aligned(%lu))) after the keyword of %s", adviser->size,
            name_of(type));
        say_place(adviser, type->place);
    } else {
        if (field->bits)
            SAY(adviser, "__attribute__((aligned(%lu)))", adviser->size);
        else
            say_alignment(adviser, adviser->finding->layout->type);
        SAY(adviser, " on %s", field->name);
        say_place(adviser, field->place);
    }
}

static bool advise_members(struct adviser *adviser) {
    const struct layout *layout = adviser->finding->layout;
    const struct type *type = adviser->cause->type;
    if (!layout)
        return false;
    g_autoptr(GPtrArray) as_is = order_fields(layout, false),
                         reordered = order_fields(layout, true);
    g_autoptr(GPtrArray) aligned = g_ptr_array_new(), aligned_if_reordered = g_ptr_array_new();
    uint64_t size = separate(adviser, as_is, aligned),
             reordered_size = separate(adviser, reordered, aligned_if_reordered);
    bool reorder = aligned_if_reordered->len < aligned->len && type->language != LANGUAGE_RUST;
    if (!aligned->len)
        return false;
    if (reorder)
        say_read_mostly(adviser, reordered);
    else
        SAY(adviser, "Separate the members of %s that different threads use: ", name_of(type));
    const char *joint = "";
    EACH_POINTER (struct field, field, reorder ? aligned_if_reordered : aligned) {
        SAY(adviser, "%s", joint);
        say_aligned_field(adviser, field);
        joint = " and ";
    }
    size = reorder ? reordered_size : size;
    SAY(adviser,
        size > type->size ? ". It grows from %lu to %lu bytes." : ". It stays at %lu bytes.",
        type->size, size);
    say_allocation_too(adviser);
    return true;
}

static void say_padding(struct adviser *adviser, const struct type *type) {
    const struct field *first = first_field(type);
    if (type->size % adviser->size)
        SAY(adviser, "Pad %s from %lu to %lu bytes: ", name_of(type), type->size,
            roundup(type->size, adviser->size));
    else
        SAY(adviser, "Start each %s on a cache line, which keeps it at %lu bytes: ", name_of(type),
            type->size);
    if (type->language == LANGUAGE_RUST) {
        SAY(adviser, "#[repr(align(%lu))] on it", adviser->size);
    } else if (first->name && !first->bits && first->place.line) {
        SAY(adviser, "alignas(%lu) on %s", adviser->size, first->name);
        say_place(adviser, first->place);
    } else {
        SAY(adviser, "__attribute__((aligned(%lu))) after its keyword", adviser->size);
        say_place(adviser, type->place);
    }
    SAY(adviser, ".");
}

static bool is_plain_sum(const struct reported_access *access) {
    return (access->flags & (ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC)) ==
           (ACCESS_READ | ACCESS_WRITE);
}

/* Where the array is declared, or else allocated. */
static struct source_place place_of_array(const struct reported_access *access) {
    const struct path *path = &access->data.path;
    for (unsigned i = path->length; i-- > 0;) {
        if (path->steps[i].field && !path->steps[i].from->library)
            return path->steps[i].field->place;
    }
    return access->data.root.variable ? access->data.root.place
                                      : place_of_frames(access->allocation);
}

static bool advise_elements(struct adviser *adviser) {
    const struct cause *cause = adviser->cause;
    const struct type *element = cause->type;
    uint64_t padded = roundup(element->size, adviser->size);
    /* An access that covers several elements shows that the array is mere storage. */
    if (element->size < cause->costliest->data.path.size)
        return false;
    if (is_user_record(element) && element->fields->len) {
        say_padding(adviser, element);
    } else {
        bool sums = element->kind == TYPE_SCALAR && is_plain_sum(cause->costliest) &&
                    is_plain_sum(cause->other);
        if (sums) {
            SAY(adviser, "Accumulate in a local variable");
            say_place(adviser, place_of_frames(cause->costliest->frames));
            SAY(adviser, ", and add it to the array once at the end, which costs no memory. ");
        }
        SAY(adviser, "%s each element of the array", sums ? "Or wrap" : "Wrap");
        say_place(adviser, place_of_array(cause->costliest));
        SAY(adviser, " in a struct with %s(%lu)%s, to pad it from %lu to %lu bytes.",
            element->language == LANGUAGE_RUST ? "#[repr(align" : "alignas", adviser->size,
            element->language == LANGUAGE_RUST ? ")]" : " on its one member", element->size,
            padded);
    }
    if (cause->array && cause->array->size && padded > element->size)
        SAY(adviser, " The array grows from %lu to %lu bytes.", cause->array->size,
            cause->array->size / element->size * padded);
    say_allocation_too(adviser);
    return true;
}

static bool advise_variables(struct adviser *adviser) {
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    SAY(adviser, "Start each of these variables on a cache line of its own: ");
    say_alignment(adviser, adviser->cause->costliest->data.root.type);
    EACH_POINTER (struct reported_access, access, adviser->line->accesses) {
        const struct pointer *root = &access->data.root;
        if (!root->variable ||
            !g_hash_table_add(said, g_strconcat(root->variable, access->data.family, NULL)))
            continue;
        SAY(adviser, "%s %s", g_hash_table_size(said) > 1 ? " and on" : " on", root->variable);
        say_place(adviser, root->place);
    }
    SAY(adviser, ". That costs at most %lu bytes.", g_hash_table_size(said) * (adviser->size - 1));
    return true;
}

/* The user's struct in a block of C++ or Rust, perhaps behind a reference count. */
static const struct type *struct_in_block(const struct reported_access *access) {
    const struct type *type = path_struct(&access->data.path);
    return type && type->language != LANGUAGE_C && type->fields->len ? type : NULL;
}

static void say_if_inferred(struct adviser *adviser) {
    const struct object *block = adviser->cause->costliest->object;
    if (block && block->inferred)
        SAY(adviser, " The site is inferred. It allocates many blocks, so align only the contended "
                     "ones if you can.");
}

static bool advise_block_types(struct adviser *adviser) {
    const struct type *first = struct_in_block(adviser->cause->costliest),
                      *second = struct_in_block(adviser->cause->other);
    if (!first || !second)
        return false;
    say_padding(adviser, first);
    if (!type_equal(first, second)) {
        SAY(adviser, " ");
        say_padding(adviser, second);
    }
    SAY(adviser, " Each object then gets whole cache lines from %s.",
        first->language == LANGUAGE_RUST ? "the allocator" : "new, though not from malloc");
    say_if_inferred(adviser);
    return true;
}

static bool advise_blocks(struct adviser *adviser) {
    if (advise_block_types(adviser))
        return true;
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    uint64_t before = 0, after = 0;
    SAY(adviser, "Give these heap blocks whole cache lines:");
    EACH_POINTER (struct reported_access, access, adviser->line->accesses) {
        if (!access->object || access->object->kind != OBJECT_HEAP ||
            !g_hash_table_add(said, (gpointer)access->data.family))
            continue;
        uint64_t size = roundup(access->object->size, adviser->size);
        SAY(adviser, "%s aligned_alloc(%lu, %lu)", before ? " and" : "", adviser->size, size);
        say_place(adviser, place_of_frames(access->allocation));
        before += access->object->size;
        after += size;
    }
    SAY(adviser, ". One from each site takes %lu bytes in all, where it took %lu.", after, before);
    say_if_inferred(adviser);
    const struct type *type = adviser->cause->costliest->data.root.type;
    if (type && type->language != LANGUAGE_C) {
        SAY(adviser, " Where the language allocates them, get the same with ");
        say_alignment(adviser, type);
        SAY(adviser, type->language == LANGUAGE_RUST ? "." : " on a struct around their type.");
    }

    return true;
}

static bool advise_carved(struct adviser *adviser) {
    SAY(adviser,
        "Start %s and %s on different cache lines: where the program places them in their memory, "
        "round each address up to a multiple of %lu. That costs up to %lu bytes for each.",
        name_of(path_struct(&adviser->cause->costliest->data.path)),
        name_of(path_struct(&adviser->cause->other->data.path)), adviser->size, adviser->size - 1);
    return true;
}

/* As with the object that make_shared() puts beside its reference count. */
static bool advise_one_side(struct adviser *adviser) {
    const struct reported_access *other = adviser->cause->other;
    const struct layout *layout = adviser->finding->layout;
    if (!layout || !layout->fields->len || !other ||
        other->object != adviser->cause->costliest->object ||
        layout->start % (int64_t)adviser->size == 0)
        return false;
    /* One of the two must lie just ahead of the struct. */
    if ((int64_t)MIN(other->offset, adviser->cause->costliest->offset) >= layout->start)
        return false;
    say_padding(adviser, layout->type);
    return true;
}

const char *advise(struct namer *namer, const struct finding *finding, const struct cause *cause) {
    static bool (*const advisers[])(struct adviser *) = {
        [CAUSE_UNKNOWN] = advise_one_side,  [CAUSE_MEMBERS] = advise_members,
        [CAUSE_ELEMENTS] = advise_elements, [CAUSE_VARIABLES] = advise_variables,
        [CAUSE_BLOCKS] = advise_blocks,     [CAUSE_CARVED] = advise_carved};
    if (finding->kind == SHARING_TRUE)
        return "Padding cannot help, because the threads use the same bytes. Share them less "
               "often, "
               "or give each thread its own copy and combine the copies later.";
    const struct reported_line *line = finding->lines->pdata[0];
    struct adviser adviser = {finding, cause, line, line->size, g_string_new("")};
    if (!advisers[cause->kind](&adviser))
        SAY(&adviser,
            "Keep what different threads use at least %lu bytes apart, for example with "
            "alignas(%lu). That costs up to %lu bytes for each.",
            line->size, line->size, line->size - 1);
    return namer_keep(namer, g_string_free(adviser.text, FALSE));
}
