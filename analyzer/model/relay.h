/* Hands blocks of bytes to a second thread, so that making them and using them overlap.
 *
 * The thread starts with the first full block, so a small job has none. If it cannot start, the
 * caller's thread uses each block itself. */
#pragma once

#include <glib.h>
/* Gets the blocks in order. It has `context` to itself until relay_finish() returns. */
typedef void block_user(void *context, const GString *block);

struct relay *relay_new(block_user *use, void *context);
/* Has the last block used, and frees the relay. */
void relay_finish(struct relay *relay);

/* The block to append to, until the next call. Waits if the other thread is far behind. */
GString *relay_block(struct relay *relay);
