/* What a thread may do, or may come to do again. The kernel keeps that for each thread. */
#pragma once

#include "linesman/basics.h"

#include <sys/types.h>

#define ID_KINDS 3 /* real, effective and saved */

struct credentials {
    uint64_t permitted; /* capabilities */
    id_t users[ID_KINDS], groups[ID_KINDS];
};

/* The calling thread's. */
struct credentials credentials_read(void);

/* Whether a thread with `own` can regain all that one with `other` has. */
bool credentials_cover(const struct credentials *own, const struct credentials *other);

/* Lowers `least` to what `other` has too. Of two sets of ids it keeps the lesser, or else its own.
 */
void credentials_lower(struct credentials *least, const struct credentials *other);
