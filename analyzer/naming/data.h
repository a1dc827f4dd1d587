/* Names the data that an access touches. */
#pragma once

#include "analyzer/naming/pointers.h"

struct data_name {
    const char *variable; /* the most precise source-level name; NULL if there is none */
    const char *storage;  /* where it lies, such as "byte 8 of a heap block of 16 bytes" */
    /* The same for all instances of one thing: a global, or the blocks from one allocation site. */
    const char *family;

    /* The outermost object known, if `root.type` is set, and the way from there to the bytes. */
    struct pointer root;
    struct path path;
};

struct data_access {
    const struct event *event;
    const struct object *object; /* may be NULL */
    uint64_t address, size;      /* the address may be 0 */
    uint64_t skipped; /* bytes of the access that lie before `address`, in another line */
};

struct data_name name_data(struct namer *namer, const struct data_access *access);

/* Its own name if it was given one, or else its start routine's. */
const char *name_thread(struct namer *namer, const struct thread *thread);

static inline struct data_name name_event(struct namer *namer, const struct event *event) {
    return name_data(namer,
                     &(struct data_access){event, event->object, event->address, event->size, 0});
}
