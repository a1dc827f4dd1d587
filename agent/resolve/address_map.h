/* Says what code and data addresses stand for, and writes each answer to the recording once. */
#pragma once

#include "agent/heap/tracking.h"
#include "agent/process/output.h"
#include "agent/resolve/shared_mappings.h"
#include "agent/resolve/stack_frames.h"
#include "agent/resolve/topology.h"

#define OBJECT_CACHE_BITS 12
#define CHUNK_CACHE_BITS 6

struct address_map {
    struct output *output;
    uint16_t epoch;    /* counts ticks */
    bool wants_blocks; /* a suspect line was in no known object during this tick */
    uint64_t paid_time;
    unsigned busy_sites;
    struct shared_mappings shared;
    struct stack_frames frames;
    struct topology topology;
    struct {
        bool written;
        uint64_t object;
    } modules[MOST_MODULES];
    struct {
        struct block block;
        uint64_t object;
    } blocks[1 << OBJECT_CACHE_BITS];
    struct {
        uint64_t address, object;
        uint16_t epoch;
    } chunks[1 << CHUNK_CACHE_BITS];
    uint8_t stacks_written[(1 << STACK_ID_BITS) / CHAR_BIT];
    uint8_t busy_sites_written[MOST_SITES / CHAR_BIT];
};

void address_map_init(struct address_map *map, struct output *output);

/* Call it before reading the rings. */
void address_map_tick(struct address_map *map);

uint64_t address_map_location(struct address_map *map, uint64_t pc);
/* Returns `id`. */
uint32_t address_map_stack(struct address_map *map, uint32_t id);
/* The id of the shared mapping that holds an address now, or 0. */
uint64_t address_map_shared_object(struct address_map *map, uint64_t address);
/* The id of the object that held an address at that time, or 0 if that is not certain. On a stack
 * other than `visitor`'s own, it is the frame if possible. */
uint64_t address_map_object(struct address_map *map, uint64_t address, uint64_t time,
                            const struct host_thread *visitor);
/* For an address on a suspect line that has no object. It may get that of an untracked heap block.
 */
uint64_t address_map_untracked_object(struct address_map *map, uint64_t address);
