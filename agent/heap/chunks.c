#include "agent/heap/chunks.h"

#include "agent/base/pages.h"

/* A chunk's header is the word before its block. It holds the distance to the next, and flags. */
#define ALIGNMENT 16
#define LEAST_CHUNK 32
enum { PREVIOUS_IN_USE = 1, MAPPED = 2, OTHER_ARENA = 4, FLAGS = 7 };

#define WINDOW_SIZE (CHUNK_SEARCH_SIZE + 2 * SMALLEST_PAGE)
/* The program's own data can look like a header, but hardly like so many that lead to each other.
 */
#define LEAST_CHAIN 4

struct window {
    uint64_t start, size;
    uint64_t words[WINDOW_SIZE / WORD_SIZE];
};

/* The heap may begin anywhere before the address. */
static bool read_window(struct window *window, uint64_t address) {
    uint64_t page = rounddown(address, SMALLEST_PAGE);
    for (window->start = page - MIN(page, CHUNK_SEARCH_SIZE); window->start <= page;
         window->start += SMALLEST_PAGE) {
        window->size =
            host_read(window->start, window->words, page + 2 * SMALLEST_PAGE - window->start);
        if (window->start + window->size > address)
            return true;
    }
    return false;
}

static uint64_t chunk_size(uint64_t header) {
    uint64_t size = header & ~(uint64_t)FLAGS;
    return !(header & MAPPED) && size % ALIGNMENT == 0 && size >= LEAST_CHUNK ? size : 0;
}

bool chunks_find(uint64_t address, struct block *block) {
    struct window window;
    if (!read_window(&window, address))
        return false;
    /* By header: the longest chain of headers that leads to it. */
    uint16_t chains[WINDOW_SIZE / ALIGNMENT] = {0};
    unsigned found = 0;
    uint64_t offset = address - window.start;
    for (uint64_t at = WORD_SIZE; at + WORD_SIZE <= offset; at += ALIGNMENT) {
        uint64_t size = chunk_size(window.words[at / WORD_SIZE]), next = at + size;
        if (!size || size >= window.size - at || !chunk_size(window.words[next / WORD_SIZE]))
            continue;
        uint16_t chain = chains[at / ALIGNMENT] + 1;
        chains[next / ALIGNMENT] = MAX(chains[next / ALIGNMENT], chain);
        if (next <= offset || chain < LEAST_CHAIN)
            continue;
        if (!(window.words[next / WORD_SIZE] & PREVIOUS_IN_USE))
            return false;
        *block = (struct block){.start = window.start + at + WORD_SIZE, .size = size - WORD_SIZE};
        found++;
    }
    return found == 1;
}
