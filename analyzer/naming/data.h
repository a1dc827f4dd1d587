/* Names the data that an access touches. */
#pragma once

#include "analyzer/naming/namer.h"

struct data_name {
    const char *variable; /* the most precise source-level name; NULL if there is none */
    const char *storage;  /* where it lies, such as "byte 8 of a 16-byte heap block" */
    /* The same for all instances of one thing: a global, or the blocks from one allocation site. */
    const char *family;
};

/* `object` may be NULL. `instruction` is the location of the access. */
struct data_name name_data(struct namer *namer, const struct object *object, uint64_t address,
                           uint64_t size, uint64_t instruction);

/* Its own name if it was given one, or else its start routine's. */
const char *name_thread(struct namer *namer, const struct thread *thread);
