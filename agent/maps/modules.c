#include "agent/maps/modules.h"

#include "agent/base/interlude.h"
#include "agent/base/lock.h"
#include "agent/base/pages.h"
#include "common/system/files.h"
#include "linesman/format.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define EXECUTABLE_ID 1
#define PATH_SPACE (1 * MIB)
#define PATIENCE (50 * MILLISECOND)

atomic_uint modules_generation;
_Atomic uint64_t modules_last_unload;
atomic_bool modules_overflowed;

/* Entries are read without the lock. It is held to add one, and to use the unwinder. */
static struct table {
    struct module modules[MOST_MODULES];
    char paths[PATH_SPACE];
} * table;
static atomic_uint count = 1;
static size_t paths_used, thread_local_size;
static unsigned agent_id, vdso_id;
static struct lock lock;

const struct module *module_get(unsigned id) {
    return &table->modules[id];
}

unsigned modules_count(void) {
    return count;
}

size_t modules_thread_local_size(void) {
    return thread_local_size;
}

bool module_is_agent(unsigned id) {
    return id == agent_id;
}

uint64_t module_location(unsigned id, uint64_t address) {
    return location_make(id, address - table->modules[id].bias);
}

static bool peek(enum asker asker, uint64_t address, void *buffer, size_t size) {
    if (asker == ASKER_COLLECTOR)
        return host_read(address, buffer, size) == size;
    memcpy(buffer, (const void *)address, size);
    return true;
}

static void read_build_id(enum asker asker, const Elf64_Phdr *notes, struct module *module) {
    uint64_t alignment = notes->p_align == 8 ? 8 : 4, at = module->bias + notes->p_vaddr;
    struct {
        Elf64_Nhdr header;
        char name[sizeof ELF_NOTE_GNU];
    } note;
    for (uint64_t end = at + notes->p_memsz;
         at + sizeof note <= end && peek(asker, at, &note, sizeof note);) {
        uint64_t content = roundup(at + sizeof note.header + note.header.n_namesz, alignment);
        size_t size = MIN(note.header.n_descsz, sizeof module->build_id);
        if (note.header.n_type == NT_GNU_BUILD_ID &&
            memcmp(note.name, ELF_NOTE_GNU, sizeof note.name) == 0 && content + size <= end &&
            peek(asker, content, module->build_id, size))
            module->build_id_size = (uint8_t)size;
        at = roundup(content + note.header.n_descsz, alignment);
    }
}

static bool read_segments(enum asker asker, uint64_t segments, unsigned segment_count,
                          struct module *module) {
    module->start = module->writable_start = UINT64_MAX;
    for (unsigned i = 0; i < segment_count; i++) {
        Elf64_Phdr segment;
        if (!peek(asker, segments + i * sizeof segment, &segment, sizeof segment))
            return false;
        if (segment.p_type == PT_LOAD) {
            module->start = MIN(module->start, module->bias + segment.p_vaddr);
            module->end = MAX(module->end, module->bias + segment.p_vaddr + segment.p_memsz);
            if (segment.p_flags & PF_W)
                module->writable_start =
                    MIN(module->writable_start, module->bias + segment.p_vaddr);
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            module->eh_frame_header = module->bias + segment.p_vaddr;
        } else if (segment.p_type == PT_TLS && module->permanent) {
            thread_local_size += segment.p_memsz + segment.p_align;
        } else if (segment.p_type == PT_NOTE) {
            read_build_id(asker, &segment, module);
        }
    }
    return module->start < module->end;
}

static bool same_module(const struct module *a, const struct module *b) {
    return a->start == b->start && a->end == b->end && a->build_id_size &&
           !strcmp(a->path, b->path) && !memcmp(a->build_id, b->build_id, sizeof a->build_id);
}

static unsigned add(struct module *module, const char *name) {
    char *path = table->paths + paths_used;
    if (count == MOST_MODULES || PATH_SPACE - paths_used < PATH_MAX) {
        modules_overflowed = true;
        return 0;
    }
    if (!strchr(name, '/') || !path_make_absolute(name, path, PATH_MAX))
        *stpncpy(path, name, NAME_MAX) = '\0';
    module->path = path;
    for (unsigned id = 1; id < count; id++) {
        if (same_module(&table->modules[id], module)) {
            table->modules[id].loaded = true;
            return id;
        }
    }
    paths_used += strlen(path) + 1;
    module->loaded = true;
    table->modules[count] = *module;
    return count++;
}

static int add_startup_module(struct dl_phdr_info *info, size_t size, void *executable) {
    (void)size;
    struct module module = {.bias = info->dlpi_addr, .permanent = true};
    if (read_segments(ASKER_HOST, (uint64_t)info->dlpi_phdr, info->dlpi_phnum, &module))
        add(&module, *info->dlpi_name ? info->dlpi_name : executable);
    return 0;
}

static unsigned find_known(uint64_t address) {
    for (unsigned id = 1, end = count; id < end; id++) {
        const struct module *module = &table->modules[id];
        if (address >= module->start && address < module->end && module->loaded)
            return id;
    }
    return 0;
}

bool modules_is_constant(uint64_t instruction, uint64_t address) {
    const struct module *vdso = &table->modules[vdso_id];
    unsigned id = find_known(address);
    return (instruction >= vdso->start && instruction < vdso->end) ||
           (id && address < table->modules[id].writable_start);
}

bool modules_init(const char *executable) {
    table = pages_map(sizeof *table);
    if (!table)
        return false;
    dl_iterate_phdr(add_startup_module, (void *)executable);
    vdso_id = find_known(getauxval(AT_SYSINFO_EHDR));
    unsigned own = find_known((uint64_t)modules_init);
    agent_id = own == EXECUTABLE_ID ? MOST_MODULES : own; /* a test is no agent */
    return true;
}

static bool read_name(enum asker asker, const char *from, char name[PATH_MAX]) {
    for (size_t i = 0; i < PATH_MAX && peek(asker, (uint64_t)(from + i), &name[i], 1); i++) {
        if (!name[i])
            return true;
    }
    return false;
}

static unsigned add_loaded_module(const struct dl_find_object *object, enum asker asker) {
    static char name[PATH_MAX];
    struct link_map link;
    Elf64_Ehdr header;
    uint64_t start = (uint64_t)object->dlfo_map_start;
    if (!peek(asker, (uint64_t)object->dlfo_link_map, &link, sizeof link) ||
        !read_name(asker, link.l_name, name) || !peek(asker, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phoff != sizeof header)
        return 0;
    struct module module = {.bias = link.l_addr};
    if (!read_segments(asker, start + header.e_phoff, header.e_phnum, &module))
        return 0;
    /* If the library went while it was being read, none of that can be trusted. */
    struct dl_find_object again;
    if (module.start != start || _dl_find_object(object->dlfo_map_start, &again) != 0 ||
        again.dlfo_link_map != object->dlfo_link_map)
        return 0;
    return add(&module, name);
}

static bool enter(struct interlude *interlude) {
    interlude_begin(interlude);
    if (lock_take(&lock, PATIENCE))
        return true;
    interlude_end(interlude);
    return false;
}

static void leave(const struct interlude *interlude) {
    lock_release(&lock);
    interlude_end(interlude);
}

unsigned module_at(uint64_t address, enum asker asker) {
    unsigned id = find_known(address);
    struct dl_find_object object;
    struct interlude interlude;
    if (id || _dl_find_object((void *)address, &object) != 0 || !enter(&interlude))
        return id;
    if (!find_known((uint64_t)object.dlfo_map_start))
        add_loaded_module(&object, asker);
    leave(&interlude);
    return find_known(address);
}

static struct unwind_tables tables_of(unsigned id, enum asker asker) {
    const struct module *module = &table->modules[id];
    return (struct unwind_tables){module->start, module->end, module->eh_frame_header,
                                  asker == ASKER_COLLECTOR && !module->permanent};
}

bool module_frame_rule(uint64_t pc, enum asker asker, struct frame_rule *rule) {
    unsigned id = module_at(pc, asker);
    *rule = (struct frame_rule){.module = id};
    struct interlude interlude;
    if (!id || !enter(&interlude))
        return false;
    struct unwind_tables tables = tables_of(id, asker);
    *rule = unwinder_rule(&tables, pc);
    rule->module = id;
    leave(&interlude);
    return true;
}

bool module_function(uint64_t pc, uint64_t *start, uint64_t *end) {
    unsigned id = module_at(pc, ASKER_COLLECTOR);
    struct interlude interlude;
    if (!id || !enter(&interlude))
        return false;
    struct unwind_tables tables = tables_of(id, ASKER_COLLECTOR);
    bool found = unwinder_function(&tables, pc, start, end);
    leave(&interlude);
    return found;
}

bool modules_unwinder_is_stuck(void) {
    return lock.abandoned;
}

bool modules_notice_unloads(void) {
    bool any = false;
    for (unsigned id = 1, end = count; id < end; id++) {
        struct module *module = &table->modules[id];
        struct dl_find_object object;
        if (!module->permanent && module->loaded &&
            (_dl_find_object((void *)module->start, &object) != 0 ||
             (uint64_t)object.dlfo_map_start != module->start ||
             (uint64_t)object.dlfo_eh_frame != module->eh_frame_header)) {
            module->loaded = false;
            any = true;
        }
    }
    if (any) {
        modules_last_unload = time_now();
        modules_generation++;
    }
    return any;
}

bool modules_freeze(void) {
    return lock_take(&lock, PATIENCE);
}

void modules_thaw(void) {
    lock_release(&lock);
}
