#include "analyzer/readers/address_spaces.h"

#include "analyzer/model/each.h"
#include "common/system/files.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define MOST_GENERATIONS 16
#define MOST_MAPPINGS 4096 /* for each process */
#define KEY(number) GSIZE_TO_POINTER(number)

struct mapping {
    uint64_t start, size, offset;
    guint module;
};

struct space {
    struct process *process; /* NULL until it has a sample */
    uint32_t parent;
    GArray *mappings;
};

struct address_spaces {
    struct profile *profile;
    uint64_t recorded;
    GHashTable *spaces, *threads, *modules, *segments;
};

static void space_free(gpointer space) {
    g_array_unref(((struct space *)space)->mappings);
    g_free(space);
}

struct address_spaces *address_spaces_new(struct profile *profile, uint64_t recorded) {
    struct address_spaces *spaces = g_new(struct address_spaces, 1);
    *spaces = (struct address_spaces){
        profile,
        recorded,
        g_hash_table_new_full(NULL, NULL, NULL, space_free),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return spaces;
}

void address_spaces_free(struct address_spaces *spaces) {
    g_hash_table_unref(spaces->spaces);
    g_hash_table_unref(spaces->threads);
    g_hash_table_unref(spaces->modules);
    g_hash_table_unref(spaces->segments);
    g_free(spaces);
}

static struct space *space_of(struct address_spaces *spaces, uint32_t pid) {
    struct space *space = g_hash_table_lookup(spaces->spaces, KEY(pid));
    if (!space) {
        space = g_new(struct space, 1);
        *space = (struct space){NULL, 0, NEW_ARRAY(struct mapping)};
        g_hash_table_insert(spaces->spaces, KEY(pid), space);
    }
    return space;
}

static guint module_of(struct address_spaces *spaces, const char *path, const char *build_id) {
    struct profile *profile = spaces->profile;
    char *identity = g_strconcat(build_id ? build_id : "", " ", path, NULL);
    guint index = GPOINTER_TO_UINT(g_hash_table_lookup(spaces->modules, identity));
    if (!index) {
        struct module module = {
            .path = g_string_chunk_insert(profile->strings, path),
            .build_id = g_string_chunk_insert(profile->strings, build_id ? build_id : "")};
        struct stat status;
        if (!build_id && stat(path, &status) == 0 &&
            modification_time(&status) <= spaces->recorded) {
            module.file_size = (uint64_t)status.st_size;
            module.modified = modification_time(&status);
        }
        index = profile_add_module(profile, module);
    }
    g_hash_table_insert(spaces->modules, identity, KEY(index));
    return index;
}

void address_spaces_map(struct address_spaces *spaces, uint32_t pid, uint64_t start, uint64_t size,
                        uint64_t offset, const char *path, const char *build_id) {
    struct mapping mapping = {start, size, offset, module_of(spaces, path, build_id)};
    GArray *mappings = space_of(spaces, pid)->mappings;
    if (mappings->len < MOST_MAPPINGS)
        g_array_append_val(mappings, mapping);
}

void address_spaces_fork(struct address_spaces *spaces, uint32_t pid, uint32_t parent) {
    if (pid != parent)
        space_of(spaces, pid)->parent = parent;
}

/* A file's loadable segments, as mappings from file offsets to its own addresses. */
static GArray *segments_of(struct address_spaces *spaces, guint module) {
    GArray *segments = g_hash_table_lookup(spaces->segments, KEY(module));
    if (segments)
        return segments;
    g_hash_table_insert(spaces->segments, KEY(module), segments = NEW_ARRAY(struct mapping));
    const char *path = ((struct module *)spaces->profile->modules->pdata[module])->path;
    int fd = *path == '/' && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                 ? open(path, O_RDONLY | O_CLOEXEC)
                 : -1;
    if (fd < 0)
        return segments;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_vals(
                segments,
                &(struct mapping){segment.p_offset, segment.p_filesz, segment.p_vaddr, module}, 1);
    }
    elf_end(elf);
    close(fd);
    return segments;
}

/* Returns how many different places the mappings give for an address, up to 2. */
static unsigned translate(const GArray *mappings, uint64_t address, uint64_t *location) {
    unsigned count = 0;
    EACH_ELEMENT (struct mapping, mapping, mappings) {
        uint64_t found = location_make(mapping->module, address - mapping->start + mapping->offset);
        if (address - mapping->start < mapping->size && (!count || found != *location)) {
            count = MIN(count + 1, 2);
            *location = found;
        }
    }
    return count;
}

uint64_t address_spaces_locate(struct address_spaces *spaces, uint32_t pid, uint64_t address) {
    uint64_t in_file = 0, location = 0;
    unsigned count = 0;
    for (int generation = 0; generation < MOST_GENERATIONS && pid && !count; generation++) {
        const struct space *space = space_of(spaces, pid);
        count = translate(space->mappings, address, &in_file);
        pid = space->parent;
    }
    if (count != 1 || !location_module(in_file))
        return 0;
    /* Where the file is gone, its offset still leads to the warning about that. */
    return translate(segments_of(spaces, (guint)location_module(in_file)),
                     location_address(in_file), &location)
               ? location
               : in_file;
}

const struct thread *address_spaces_thread(struct address_spaces *spaces, uint32_t pid,
                                           uint32_t tid) {
    struct profile *profile = spaces->profile;
    struct space *space = space_of(spaces, pid);
    char *nothing = g_string_chunk_insert_const(profile->strings, "");
    if (!space->process) {
        /* The first file that a process maps is its executable. */
        const struct module *first =
            space->mappings->len
                ? profile->modules->pdata[g_array_index(space->mappings, struct mapping, 0).module]
                : NULL;
        space->process = g_new(struct process, 1);
        *space->process = (struct process){.space = profile->processes->len + 1,
                                           .pid = pid,
                                           .executable = first ? first->path : nothing,
                                           .first_name = nothing,
                                           .status.state = PROCESS_ENDED};
        g_ptr_array_add(profile->processes, space->process);
    }
    struct thread *thread = g_hash_table_lookup(spaces->threads, KEY((uint64_t)pid << 32 | tid));
    if (!thread) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){.index = profile->threads->len,
                                  .process = space->process,
                                  .tid = tid,
                                  .name = nothing,
                                  .sampled = true};
        g_ptr_array_add(profile->threads, thread);
        g_hash_table_insert(spaces->threads, KEY((uint64_t)pid << 32 | tid), thread);
    }
    return thread;
}
