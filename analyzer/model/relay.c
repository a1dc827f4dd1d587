#include "analyzer/model/relay.h"

#include "linesman/basics.h"

/* Large enough that waking a thread costs little, and small enough to stay in the cache. */
#define BLOCK_SIZE (256 * KIB)
#define BLOCKS 8

struct relay {
    block_user *use;
    void *context;
    GString *block;
    GThread *thread;
    GAsyncQueue *full, *empty; /* the relay itself, in `full`, marks the end */
};

static void block_free(gpointer block) {
    g_string_free(block, TRUE);
}

struct relay *relay_new(block_user *use, void *context) {
    struct relay *relay = g_new(struct relay, 1);
    *relay = (struct relay){use, context, g_string_new(""), .full = g_async_queue_new(),
                            .empty = g_async_queue_new_full(block_free)};
    for (int i = 1; i < BLOCKS; i++)
        g_async_queue_push(relay->empty, g_string_new(""));
    return relay;
}

void relay_finish(struct relay *relay) {
    if (relay->thread) {
        g_async_queue_push(relay->full, relay);
        g_thread_join(relay->thread);
    }
    relay->use(relay->context, relay->block);
    block_free(relay->block);
    g_async_queue_unref(relay->full);
    g_async_queue_unref(relay->empty);
    g_free(relay);
}

static gpointer use_blocks(gpointer context) {
    const struct relay *relay = context;
    for (gpointer block; (block = g_async_queue_pop(relay->full)) != context;) {
        relay->use(relay->context, block);
        g_async_queue_push(relay->empty, block);
    }
    return NULL;
}

GString *relay_block(struct relay *relay) {
    if (relay->block->len < BLOCK_SIZE)
        return relay->block;
    if (!relay->thread)
        relay->thread = g_thread_try_new("linesman", use_blocks, relay, NULL);
    if (relay->thread) {
        g_async_queue_push(relay->full, relay->block);
        relay->block = g_async_queue_pop(relay->empty);
    } else {
        relay->use(relay->context, relay->block);
    }
    return g_string_truncate(relay->block, 0);
}
