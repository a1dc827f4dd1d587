#include "analyzer/naming/data.h"

#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/fields.h"
#include "common/system/files.h"

#define KEEP(namer, ...) namer_keep(namer, g_strdup_printf(__VA_ARGS__))

static struct data_name name_global(struct namer *namer, uint64_t location, uint64_t size,
                                    uint64_t instruction) {
    struct binary *binary = namer_binary(namer, location);
    if (!binary)
        return (struct data_name){NULL, "static data", "static data"};
    uint64_t address = location_address(location), start = 0;
    uint64_t hint = location_module(instruction) == location_module(location)
                        ? location_address(instruction)
                        : 0;
    const char *module = path_basename(binary->module->path);
    struct data_name name = {.storage = KEEP(namer, "static data at %s+0x%lx", module, address)};

    Dwarf_Die variable, type;
    struct symbol symbol;
    g_autofree char *whole =
        binary->debug && debug_index_variable(binary->debug, address, hint, &variable, &start)
            ? entry_qualified_name(&variable)
            : NULL;
    if (whole && entry_type(&variable, &type)) {
        GString *path = g_string_new(whole);
        append_field_path(path, type, address - start, size);
        name.variable = namer_keep(namer, g_string_free(path, FALSE));
    } else if (binary_symbol_at(binary, address, &symbol)) {
        g_autofree char *plain = demangle(symbol.name);
        start = symbol.start;
        name.variable = symbol.size <= size ? KEEP(namer, "%s", plain)
                                            : KEEP(namer, "%s+%lu", plain, address - start);
    }
    name.family = KEEP(namer, "%s+%lx", module, start);
    return name;
}

static struct data_name name_block(struct namer *namer, const struct object *object,
                                   uint64_t address) {
    g_autoptr(GArray) frames = namer_frames(namer, 0, object->allocation);
    const struct source_frame *site = user_frame(frames);
    return (struct data_name){.storage = KEEP(namer, "byte %ld of a heap block of %lu bytes",
                                              (long)(address - object->start), object->size),
                              .family = KEEP(namer, "heap %s+%lx",
                                             site && site->module ? site->module : "",
                                             site ? site->address : 0)};
}

static const char *shared_memory_name(struct namer *namer, const char *path) {
    if (g_str_has_prefix(path, "/SYSV"))
        return "a System V segment";
    if (!*path || g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "[anon"))
        return "anonymous shared memory";
    return KEEP(namer, "shared file %s", path);
}

struct data_name name_data(struct namer *namer, const struct object *object, uint64_t address,
                           uint64_t size, uint64_t instruction) {
    switch (object ? object->kind : 0) {
    case OBJECT_MODULE:
        return name_global(namer,
                           location_make(location_module(object->location),
                                         object->location + address - object->start),
                           size, instruction);
    case OBJECT_HEAP:
        return name_block(namer, object, address);
    case OBJECT_STACK:
        return (struct data_name){NULL,
                                  object->thread ? KEEP(namer, "the stack of %s (tid %lu)",
                                                        name_thread(namer, object->thread),
                                                        object->thread->tid)
                                                 : "a stack",
                                  "stack"};
    case OBJECT_SHARED: {
        const char *memory = shared_memory_name(namer, object->path);
        return (struct data_name){
            NULL,
            KEEP(namer, "byte %lu of %s", address - object->start + object->file_offset, memory),
            memory};
    }
    default:
        return (struct data_name){NULL, KEEP(namer, "unknown memory at 0x%lx", address), "unknown"};
    }
}

const char *name_thread(struct namer *namer, const struct thread *thread) {
    if (*thread->name && strcmp(thread->name, thread->process->first_name) != 0)
        return thread->name;
    if (thread->tid == thread->process->pid)
        return "main";
    g_autoptr(GArray) frames = namer_frames(namer, thread->entry, NULL);
    const struct source_frame *routine =
        frames->len ? &g_array_index(frames, struct source_frame, frames->len - 1) : NULL;
    if (routine && routine->function && !routine->library)
        return routine->function;
    return *thread->name ? thread->name : "thread";
}
