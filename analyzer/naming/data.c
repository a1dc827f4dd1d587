#include "analyzer/naming/data.h"

#include "analyzer/naming/debug_index.h"
#include "analyzer/naming/inference.h"
#include "analyzer/naming/spelling.h"
#include "common/system/files.h"

static bool name_by_pointer(struct namer *namer, struct data_name *name, struct pointer pointer,
                            uint64_t size, bool indices) {
    struct path path;
    const char *variable =
        pointer_path(&pointer, size, &path) ? spell_pointer(namer, &pointer, &path, indices) : NULL;
    if (variable) {
        name->variable = variable;
        name->root = pointer;
        name->path = path;
    }
    return variable;
}

static struct pointer pointer_of(struct namer *namer, const struct data_access *access) {
    struct pointer pointer =
        infer_from_access(namer, access->event->instruction, access->event->callers);
    pointer.offset += (int64_t)access->skipped;
    return pointer;
}

static void name_by_instruction(struct namer *namer, const struct data_access *access,
                                struct data_name *name) {
    struct pointer pointer = pointer_of(namer, access);
    name_by_pointer(namer, name, pointer, access->size, !pointer.indexed);
}

static bool names_bytes(const struct data_name *name) {
    const struct type *end = name->path.end;
    return !end || (end->kind == TYPE_ARRAY ? end->element && end->element->size == 1
                                            : end->size == 1 && name->path.length &&
                                                  !name->path.steps[name->path.length - 1].field);
}

/* Whether the code takes the bytes for a struct that is no part of what they were named as. */
static bool is_other_struct(const struct pointer *used, const struct data_name *name) {
    return !used->variable && is_user_record(used->type) && used->type->fields->len &&
           !(name->root.type && path_passes(&name->path, used->type));
}

static void name_global(struct namer *namer, const struct data_access *access,
                        struct data_name *name) {
    const struct object *object = access->object;
    struct binary *binary = namer_binary(namer, object->location);
    name->storage = name->family = "static data";
    if (!binary)
        return;
    uint64_t address = location_address(object->location + access->address - object->start),
             start = 0;
    uint64_t hint = location_module(access->event->instruction) == location_module(object->location)
                        ? location_address(access->event->instruction)
                        : 0;
    const char *module = path_basename(binary->module->path);
    name->storage = NAMER_PRINT(namer, "static data at %s+0x%lx", module, address);

    Dwarf_Die variable;
    struct symbol symbol;
    if (binary_debug(binary) &&
        debug_index_variable(binary_debug(binary), address, hint, &variable, &start)) {
        struct pointer whole = {.type = type_of(namer_types(namer), &variable),
                                .offset = (int64_t)(address - start),
                                .variable = namer_entry_name(namer, &variable),
                                .place = place_of_entry(&variable)};
        if (!name_by_pointer(namer, name, whole, access->size, true))
            name->variable = whole.variable;
        /* An array of bytes may be an arena that holds structs. */
        struct pointer inner = names_bytes(name) ? pointer_of(namer, access) : (struct pointer){0};
        if (is_other_struct(&inner, name))
            name_by_instruction(namer, access, name);
    } else if (binary_symbol_at(binary, address, &symbol)) {
        g_autofree char *plain = demangle(symbol.name);
        start = symbol.start;
        name->variable = symbol.size <= access->size
                             ? NAMER_PRINT(namer, "%s", plain)
                             : NAMER_PRINT(namer, "%s+%lu", plain, address - start);
    }
    name->family = NAMER_PRINT(namer, "%s+%lx", module, start);
}

/* Takes a block to be one object of the pointer's type or an array of them, if its size allows. */
static bool name_within_block(struct namer *namer, const struct data_access *access,
                              struct pointer start, struct data_name *name) {
    const struct type *type = start.type;
    uint64_t size = access->object->size + (uint64_t)start.offset;
    start.offset += (int64_t)(access->address - access->object->start);
    if (!type || !type->size || start.offset < 0)
        return false;
    /* Aligned allocations are rounded up to whole lines. */
    bool single = type_is_open_ended(type) || size == type->size ||
                  (type->fields && size == roundup(type->size, LINE_SIZE) && size % type->size);
    if (!single && size % type->size)
        return false;
    start.variable = NULL;
    start.indexed = false;
    if (!single)
        start.type = type_array_of(namer_types(namer), type, size / type->size);
    return name_by_pointer(namer, name, start, access->size, true);
}

static void name_block(struct namer *namer, const struct data_access *access,
                       struct data_name *name) {
    const struct object *block = access->object;
    g_autoptr(GArray) frames = namer_frames(namer, 0, block->allocation);
    const struct source_frame *site = user_frame(frames);
    uint64_t offset = access->address - block->start;
    name->storage =
        NAMER_PRINT(namer, "byte %ld of a heap block of %lu bytes", (long)offset, block->size);
    name->family = NAMER_PRINT(namer, "heap %s+%lx", site && site->module ? site->module : "",
                               site ? site->address : 0);

    struct pointer allocated = infer_from_allocation(namer, block->allocation),
                   used = pointer_of(namer, access);
    bool named = name_within_block(namer, access, allocated, name);
    /* What looks like an array may be an arena that starts with a header. */
    if (named && name->root.type != allocated.type && is_other_struct(&used, name)) {
        *name = (struct data_name){.storage = name->storage, .family = name->family};
        named = false;
    }
    if (named &&
        (pointer_worth(&allocated) == WORTH_A_FIELD ? !names_bytes(name)
                                                    : pointer_worth(&used) < WORTH_A_FIELD))
        return;
    /* Where the instruction and the address agree on a struct, the address also gives the indices.
     */
    struct pointer start = used;
    start.offset = 0;
    bool agree = is_user_record(used.type) && used.type->size && !used.variable &&
                 ((offset - (uint64_t)used.offset) % used.type->size == 0 ||
                  (used.indexed && block->size == used.type->size));
    if (!agree || !name_within_block(namer, access, start, name))
        name_by_instruction(namer, access, name);
}

static struct pointer pointer_into_stack(struct namer *namer, const struct object *frame,
                                         uint64_t address) {
    uint64_t pc = location_address(frame->location);
    const struct routine *routine = routine_at(namer_binary(namer, frame->location), pc);
    if (!routine)
        return (struct pointer){0};
    const struct {
        uint8_t base;
        uint64_t value;
    } bases[] = {{FRAME_ADDRESS, frame->start + frame->size},
                 {routine_architecture(routine)->stack_register, frame->start},
                 {routine_architecture(routine)->frame_register, frame->frame_pointer}};
    struct pointer pointer = {0};
    for (size_t i = 0; i < COUNT_OF(bases) && !pointer.type; i++)
        pointer = pointer_into_frame(namer, routine, pc, bases[i].base,
                                     (int64_t)(address - bases[i].value));
    return pointer;
}

static void name_on_stack(struct namer *namer, const struct data_access *access,
                          struct data_name *name) {
    const struct object *stack = access->object;
    const char *owner = stack->thread
                            ? NAMER_PRINT(namer, "the stack of %s (tid %lu)",
                                          name_thread(namer, stack->thread), stack->thread->tid)
                            : "a stack";
    name->storage = owner;
    name->family = "stack";
    const struct event *event = access->event;
    int64_t offset = event->stack_offset - (int64_t)STACK_OFFSET_BIAS +
                     (int64_t)(access->address - event->address);
    struct pointer pointer = event->stack_offset ? infer_from_stack_offset(namer, event->location,
                                                                           event->callers, offset)
                                                 : (struct pointer){0};
    if (!pointer.type)
        pointer = pointer_into_stack(namer, stack, access->address);
    if (!name_by_pointer(namer, name, pointer, access->size, true))
        name_by_instruction(namer, access, name);
}

static const char *shared_memory_name(struct namer *namer, const char *path) {
    if (strcmp(path, KERNEL_MEMORY) == 0)
        return "the kernel's memory";
    if (g_str_has_prefix(path, "/SYSV"))
        return "a System V segment";
    if (!*path || g_str_has_prefix(path, "/dev/zero") || g_str_has_prefix(path, "[anon"))
        return "anonymous shared memory";
    return NAMER_PRINT(namer, "shared file %s", path);
}

/* The vDSO has no file to look into, but apart from its stack it reads only the kernel's pages. */
static bool reads_kernel_clock(struct namer *namer, const struct event *event) {
    const struct binary *binary = namer_binary(namer, event->instruction);
    return binary && g_str_has_prefix(binary->module->path, "linux-vdso") &&
           !(event->flags & ACCESS_WRITE);
}

struct data_name name_data(struct namer *namer, const struct data_access *access) {
    const struct object *object = access->object;
    struct data_name name = {.storage = "unknown memory", .family = "unknown"};
    if (object && object->kind == OBJECT_MODULE) {
        name_global(namer, access, &name);
    } else if (object && object->kind == OBJECT_HEAP) {
        name_block(namer, access, &name);
    } else if (object && object->kind == OBJECT_STACK) {
        name_on_stack(namer, access, &name);
    } else if (!object && reads_kernel_clock(namer, access->event)) {
        name.variable = "the kernel's clock data";
    } else {
        name_by_instruction(namer, access, &name);
        if (object)
            name.family = shared_memory_name(namer, object->path);
        if (object && strcmp(object->path, KERNEL_MEMORY) != 0)
            name.storage =
                NAMER_PRINT(namer, "byte %lu of %s",
                            access->address - object->start + object->file_offset, name.family);
        else if (access->address)
            name.storage = NAMER_PRINT(namer, "memory at 0x%lx", access->address);
    }
    return name;
}

const char *name_thread(struct namer *namer, const struct thread *thread) {
    if (*thread->name && strcmp(thread->name, thread->process->first_name) != 0)
        return NAMER_PRINT(namer, "%s", thread->name);
    if (thread->tid == thread->process->pid)
        return "main";
    g_autoptr(GArray) frames = namer_frames(namer, thread->entry, NULL);
    const struct source_frame *routine =
        frames->len ? &g_array_index(frames, struct source_frame, frames->len - 1) : NULL;
    if (routine && routine->function && !routine->library)
        return routine->function;
    return "thread";
}
