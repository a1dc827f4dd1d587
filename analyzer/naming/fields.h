/* Finds the part of a type that some bytes belong to. */
#pragma once

#include "analyzer/naming/types.h"

#define MOST_STEPS 24

/* From a struct into a field, or from an array into an element. */
struct step {
    const struct type *from;
    const struct field *field; /* NULL in an array */
    uint64_t index;
    uint64_t offset; /* of the bytes within `from` */
    bool hidden;     /* an inner working of a library type */
};

struct path {
    unsigned length;
    struct step steps[MOST_STEPS];
    /* Where the path ends: the innermost type that holds all of the bytes, and their place in it.
     */
    const struct type *end;
    uint64_t offset, size;
};

struct path path_find(const struct type *type, uint64_t offset, uint64_t size);

/* The step that leaves a level, from 0 to `length`. The last level is the end, and has no field. */
static inline struct step path_level(const struct path *path, unsigned level) {
    return level < path->length ? path->steps[level]
                                : (struct step){.from = path->end, .offset = path->offset};
}

/* Writes it as "[3].stats.hits", or without `indices` as "[].stats.hits". The insides of library
 * types such as std::atomic and pthread_mutex_t are left out. */
void path_append(GString *name, const struct path *path, bool indices);

/* Whether it leads through the type, or ends there. */
bool path_passes(const struct path *path, const struct type *type);

/* The outermost of the user's structs on the way, or NULL. */
const struct type *path_struct(const struct path *path);

/* Whether the bytes are one or more whole fields, or part of something as opaque as a mutex. */
bool path_is_plausible(const struct path *path);
