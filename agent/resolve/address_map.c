#include "agent/resolve/address_map.h"

#include "agent/heap/chunks.h"
#include "agent/maps/host_threads.h"
#include "common/system/files.h"

#include <sys/stat.h>

static void write_record(struct address_map *map, const struct record *record) {
    output_add(map->output, &map->output->addresses, record);
}

static void write_module(struct address_map *map, unsigned id) {
    if (id == 0 || map->modules[id].written)
        return;
    map->modules[id].written = true;
    const struct module *module = module_get(id);
    struct record record = {RECORD_MODULE,
                            .module = {.id = id,
                                       .start = module->start,
                                       .size = module->end - module->start,
                                       .bias = module->bias,
                                       .build_id = {module->build_id, module->build_id_size},
                                       .path = bytes_of(module->path)}};
    struct stat file;
    if (!module->build_id_size && stat(module->path, &file) == 0) {
        record.module.file_size = (uint64_t)file.st_size;
        record.module.modified = modification_time(&file);
    }
    write_record(map, &record);
}

void address_map_init(struct address_map *map, struct output *output) {
    map->output = output;
    for (unsigned id = 1; id < modules_count(); id++)
        write_module(map, id);
}

void address_map_tick(struct address_map *map) {
    uint64_t earned = budget_earned(&map->output->subject->budget);
    tracking_tick(earned - map->paid_time, map->wants_blocks);
    map->paid_time = earned;
    map->wants_blocks = false;
    map->epoch++;
    shared_mappings_update(&map->shared, map->output->subject);
}

uint64_t address_map_location(struct address_map *map, uint64_t pc) {
    unsigned id = module_at(pc, ASKER_COLLECTOR);
    write_module(map, id);
    return module_location(id, pc);
}

uint32_t address_map_stack(struct address_map *map, uint32_t id) {
    if (id == 0 || isset(map->stacks_written, id))
        return id;
    setbit(map->stacks_written, id);
    unsigned depth;
    const uint64_t *frames = call_stacks_get(id, &depth);
    for (unsigned i = 0; i < depth; i++)
        write_module(map, (unsigned)location_module(frames[i]));
    write_record(map,
                 &(struct record){RECORD_STACK, .stack = {id, {frames, depth * sizeof *frames}}});
    return id;
}

static uint64_t write_object(struct address_map *map, struct object_record object) {
    object.id = ++map->output->subject->totals.objects;
    write_record(map, &(struct record){RECORD_OBJECT, .object = object});
    return object.id;
}

static uint64_t module_object(struct address_map *map, unsigned id) {
    const struct module *module = module_get(id);
    write_module(map, id);
    if (!map->modules[id].object)
        map->modules[id].object =
            write_object(map, (struct object_record){.kind = OBJECT_MODULE,
                                                     .start = module->start,
                                                     .size = module->end - module->start,
                                                     .owner = id});
    return map->modules[id].object;
}

static uint64_t shared_object(struct address_map *map, struct shared_mapping *mapping) {
    if (!mapping->object)
        mapping->object =
            write_object(map, (struct object_record){.kind = OBJECT_SHARED,
                                                     .start = mapping->start,
                                                     .size = mapping->end - mapping->start,
                                                     .device = mapping->device,
                                                     .inode = mapping->inode,
                                                     .file_offset = mapping->offset,
                                                     .path = bytes_of(mapping->path)});
    return mapping->object;
}

uint64_t address_map_shared_object(struct address_map *map, uint64_t address) {
    struct shared_mapping *mapping = shared_mappings_find(&map->shared, address, UINT64_MAX);
    return mapping ? shared_object(map, mapping) : 0;
}

static uint64_t block_object(struct address_map *map, struct block block) {
    bool is_stack = block.owner & OWNER_IS_THREAD;
    uint32_t owner = is_stack ? host_thread_at(block.owner & ~OWNER_IS_THREAD)->id
                              : address_map_stack(map, block.owner);
    if (is_stack) /* its slot passes from thread to thread */
        block.owner = OWNER_IS_THREAD | owner;
    __typeof__(&map->blocks[0]) known = &map->blocks[hash_bits(block.start, OBJECT_CACHE_BITS)];
    if (known->block.start != block.start || known->block.size != block.size ||
        known->block.owner != block.owner || known->block.since != block.since) {
        known->block = block;
        known->object =
            write_object(map, (struct object_record){.kind = is_stack ? OBJECT_STACK : OBJECT_HEAP,
                                                     .start = block.start,
                                                     .size = block.size,
                                                     .owner = owner,
                                                     .aligned = block.aligned});
    }
    return known->object;
}

static uint64_t frame_object(struct address_map *map, const struct host_thread *owner,
                             uint64_t address) {
    struct stack_frame *found = stack_frames_find(&map->frames, owner, address, map->epoch);
    if (found && !found->object)
        found->object = write_object(
            map, (struct object_record){.kind = OBJECT_STACK,
                                        .start = found->frame.stack,
                                        .size = found->end - found->frame.stack,
                                        .owner = owner->id,
                                        .location = address_map_location(map, found->frame.pc),
                                        .frame_pointer = found->frame.frame});
    return found ? found->object : 0;
}

uint64_t address_map_object(struct address_map *map, uint64_t address, uint64_t time,
                            const struct host_thread *visitor) {
    struct shared_mapping *mapping = shared_mappings_find(&map->shared, address, time);
    if (mapping)
        return shared_object(map, mapping);
    unsigned module = module_at(address, ASKER_COLLECTOR);
    if (module)
        return module_object(map, module);
    struct block block;
    /* While tracking is off, blocks are freed unseen. */
    if (!blocks_find(address, time, &block) ||
        !(block.owner & OWNER_IS_THREAD || tracking_is_on())) {
        shared_mappings_note_stray(&map->shared, map->output->subject, address);
        return 0;
    }
    const struct host_thread *owner =
        block.owner & OWNER_IS_THREAD ? host_thread_at(block.owner & ~OWNER_IS_THREAD) : NULL;
    uint64_t frame = owner && owner != visitor ? frame_object(map, owner, address) : 0;
    return frame ? frame : block_object(map, block);
}

static void write_busy_sites(struct address_map *map) {
    if (map->busy_sites == tracking_count_busy_sites())
        return;
    map->busy_sites = tracking_count_busy_sites();
    struct record record = {.type = RECORD_BUSY_SITE};
    for (unsigned number = 0; number < MOST_SITES; number++) {
        if (isset(map->busy_sites_written, number) ||
            !tracking_describe_busy_site(number, &record.busy_site))
            continue;
        setbit(map->busy_sites_written, number);
        address_map_stack(map, (uint32_t)record.busy_site.stack);
        write_record(map, &record);
    }
}

uint64_t address_map_untracked_object(struct address_map *map, uint64_t address) {
    if (!tracking_count_busy_sites())
        return 0;
    map->wants_blocks = true;
    write_busy_sites(map);
    if (!map->output->subject->has_glibc_heap)
        return 0;
    __typeof__(&map->chunks[0]) known = &map->chunks[hash_bits(address, CHUNK_CACHE_BITS)];
    if (known->address != address || known->epoch != map->epoch) {
        struct block block;
        *known = (__typeof__(*known)){
            address, chunks_find(address, &block) ? block_object(map, block) : 0, map->epoch};
    }
    return known->object;
}
