/* Types as plain data, so that nothing beyond the naming needs to know DWARF. */
#pragma once

#include "analyzer/naming/entries.h"

#include <glib.h>

enum type_kind { TYPE_SCALAR, TYPE_POINTER, TYPE_ARRAY, TYPE_STRUCT, TYPE_UNION };
enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST };

struct source_place {
    const char *file; /* NULL if unknown */
    unsigned line;
};

struct field {
    const char *name; /* NULL for a base class or an anonymous member */
    const struct type *type;
    const char *type_name; /* as it was declared */
    uint64_t offset, size;
    unsigned bits;
    bool is_base;
    struct source_place place;
};

struct type {
    enum type_kind kind;
    const char *name;      /* such as "struct ring"; NULL if it has none */
    uint64_t size;         /* 0 if unknown or open-ended */
    bool library;          /* the language's own, such as std::atomic or pthread_mutex_t */
    bool has_virtual_base; /* which is not among the fields, because its place varies */
    enum language language;

    struct source_place place;
    GArray *fields;             /* of a struct or union, by offset, without the empty ones */
    const struct type *element; /* of an array; may be NULL */
    Dwarf_Die entry;
};

struct type_table;

struct type_table *type_table_new(void);
void type_table_free(struct type_table *table);

/* The type that an entry such as a variable or a function has. NULL for void or none. */
const struct type *type_of(struct type_table *table, Dwarf_Die *entry);
/* What a pointer points to. NULL for void. */
const struct type *type_pointee(struct type_table *table, const struct type *pointer);

const struct type *type_array_of(struct type_table *table, const struct type *element,
                                 uint64_t length);

/* Each compilation unit has its own copy of a type. */
bool type_equal(const struct type *a, const struct type *b);

/* Whether it is or ends in an array without a length. */
bool type_is_open_ended(const struct type *type);

struct source_place place_of_entry(Dwarf_Die *entry);

/* A struct or union that the user wrote. */
static inline bool is_user_record(const struct type *type) {
    return type && type->fields && !type->library;
}
