#include "analyzer/readers/perf/tasks.h"

#include "analyzer/model/each.h"
#include "analyzer/readers/perf/mappings.h"

#include <sys/mman.h>

#define KEY(number) GSIZE_TO_POINTER(number)

/* A process's mappings are never known to be done with, since samples can follow its exit. */
#define MOST_MAPPINGS 10000000

/* One program image of a process. */
struct image {
    uint32_t pid;
    struct process *process; /* NULL until it has a sample */
    struct mappings *all, *code;
    const char *executable, *first_name;
};

struct task {
    uint32_t tid;
    struct image *image;
    struct thread *thread; /* NULL until it has a sample */
    const char *name;
};

struct tasks {
    const struct perf_header *header;
    struct profile *profile;
    struct mapped_files *files;
    GHashTable *images, *by_tid; /* the current ones */
    GPtrArray *all_images;
    struct mappings *kernel;
    const struct object *kernel_memory;
    uint64_t mapping_count;
    bool overflowed;
};

static void forget_mappings(struct tasks *tasks, struct image *image) {
    mappings_release(g_steal_pointer(&image->all), &tasks->mapping_count);
    mappings_release(g_steal_pointer(&image->code), &tasks->mapping_count);
}

struct tasks *tasks_new(const struct perf_header *header, uint64_t recorded) {
    struct profile *profile = header->profile;
    struct tasks *tasks = g_new(struct tasks, 1);
    *tasks =
        (struct tasks){header,
                       profile,
                       mapped_files_new(profile, recorded),
                       g_hash_table_new(NULL, NULL),
                       g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       g_ptr_array_new_with_free_func(g_free),
                       .kernel_memory = profile_add_shared_object(
                           profile, &(struct object_record){.size = UINT64_MAX}, KERNEL_MEMORY)};
    return tasks;
}

void tasks_free(struct tasks *tasks) {
    g_hash_table_unref(tasks->images);
    g_hash_table_unref(tasks->by_tid);
    EACH_POINTER (struct image, image, tasks->all_images)
        forget_mappings(tasks, image);
    g_ptr_array_unref(tasks->all_images);
    mappings_release(tasks->kernel, &tasks->mapping_count);
    mapped_files_free(tasks->files);
    g_free(tasks);
}

static struct image *start_image(struct tasks *tasks, uint32_t pid) {
    struct image *image = g_new(struct image, 1),
                 *old = g_hash_table_lookup(tasks->images, KEY(pid));
    if (old)
        forget_mappings(tasks, old);
    *image = (struct image){.pid = pid};
    g_ptr_array_add(tasks->all_images, image);
    g_hash_table_insert(tasks->images, KEY(pid), image);
    return image;
}

static struct image *image_of(struct tasks *tasks, uint32_t pid) {
    struct image *image = g_hash_table_lookup(tasks->images, KEY(pid));
    return image ? image : start_image(tasks, pid);
}

struct task *tasks_find(struct tasks *tasks, uint32_t pid, uint32_t tid) {
    struct task *task = g_hash_table_lookup(tasks->by_tid, KEY(tid));
    if (!task || task->image->pid != pid) {
        task = g_new(struct task, 1);
        *task = (struct task){tid, image_of(tasks, pid), NULL, tid ? "" : "swapper"};
        g_hash_table_insert(tasks->by_tid, KEY(tid), task);
    }
    return task;
}

const struct thread *task_thread(struct tasks *tasks, struct task *task) {
    struct profile *profile = tasks->profile;
    struct image *image = task->image;
    if (!image->process)
        image->process = profile_add_process(
            profile, (struct process){.pid = image->pid, .status.state = PROCESS_ENDED});
    image->process->executable = image->executable ? image->executable : "";
    image->process->first_name = image->first_name ? image->first_name : "";
    if (!task->thread)
        task->thread = profile_add_thread(
            profile, (struct thread){.process = image->process, .tid = task->tid, .sampled = true});
    task->thread->name = task->name;
    return task->thread;
}

static void note_name(struct tasks *tasks, struct perf_record record) {
    uint32_t ids[2];
    if (!TAKE(&record.content, ids))
        return;
    struct task *task = tasks_find(tasks, ids[0], ids[1]);
    task->name = profile_keep_text(tasks->profile, record.content);
    if (record.header.misc & PERF_RECORD_MISC_COMM_EXEC)
        *task = (struct task){task->tid, start_image(tasks, ids[0]), NULL, task->name};
    if (!task->image->first_name)
        task->image->first_name = task->name;
}

static void note_fork(struct tasks *tasks, struct perf_record record) {
    struct {
        uint32_t pid, parent_pid, tid, parent_tid;
    } ids;
    if (!TAKE(&record.content, ids))
        return;
    const struct task *creator = tasks_find(tasks, ids.parent_pid, ids.parent_tid);
    const struct image *parent = creator->image;
    const char *name = creator->name;
    if (ids.pid != ids.parent_pid && ids.pid == ids.tid) {
        struct image *child = start_image(tasks, ids.pid);
        /* perf invents forks with this flag for processes that were there before it. */
        if (!(record.header.misc & PERF_RECORD_MISC_FORK_EXEC))
            *child = (struct image){ids.pid,
                                    NULL,
                                    mappings_share(parent->all),
                                    mappings_share(parent->code),
                                    parent->executable,
                                    name};
    }
    g_hash_table_remove(tasks->by_tid, KEY(ids.tid));
    tasks_find(tasks, ids.pid, ids.tid)->name = name;
}

static bool is_anonymous(const char *path) {
    return strcmp(path, "//anon") == 0 || (*path != '/' && strcmp(path, "[vdso]") != 0);
}

/* The kernel's own "offset" is the address of the start of its text. */
static uint64_t offset_in_kernel(const char *path, uint64_t start, uint64_t offset) {
    return strcmp(path, KERNEL_MODULE) == 0 && is_kernel_address(offset) ? start - offset : 0;
}

/* What the process had mapped goes too, since it would name whatever takes its place. */
static void overflow(struct tasks *tasks, uint32_t pid) {
    forget_mappings(tasks, image_of(tasks, pid));
    if (!tasks->overflowed)
        g_ptr_array_add(tasks->profile->damage,
                        g_strdup_printf("it has over %d mappings, so some processes lack names and "
                                        "their shared memory is missed",
                                        MOST_MAPPINGS));
    tasks->overflowed = true;
}

static void note_mapping(struct tasks *tasks, struct perf_record record) {
    struct {
        uint32_t pid, tid;
        uint64_t start, size, offset;
    } head;
    struct {
        union {
            struct {
                uint64_t device, inode, generation;
            };
            struct {
                uint8_t build_id_size, reserved[3], build_id[20];
            };
        };
        uint32_t protection, flags;
    } more = {0};
    bool is_long = record.header.type == PERF_RECORD_MMAP2,
         has_id = is_long && (record.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
    if (!TAKE(&record.content, head) || (is_long && !TAKE(&record.content, more)))
        return;
    if (tasks->mapping_count > MOST_MAPPINGS) {
        overflow(tasks, head.pid);
        return;
    }
    g_autofree char *text = g_strndup(record.content.data, record.content.size);
    const char *path = g_str_has_prefix(text, KERNEL_MODULE) ? KERNEL_MODULE : text;
    g_autofree char *build_id =
        has_id ? hexadecimal(
                     (struct bytes){more.build_id, MIN(more.build_id_size, sizeof more.build_id)})
               : g_strdup(g_hash_table_lookup(tasks->header->build_ids, path));
    bool in_kernel =
        (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    struct mapping mapping = {
        head.start,
        head.start + MIN(head.size, ~head.start),
        in_kernel ? offset_in_kernel(path, head.start, head.offset) : head.offset,
        head.start,
        in_kernel || !is_anonymous(path) ? mapped_file_of(tasks->files, path, build_id) : NULL,
        NULL};
    if (in_kernel) {
        mappings_add(&tasks->kernel, mapping, &tasks->mapping_count);
        return;
    }
    if (more.flags & MAP_SHARED)
        mapping.shared = profile_add_shared_object(
            tasks->profile,
            &(struct object_record){.start = head.start,
                                    .size = head.size,
                                    .device = has_id ? g_str_hash(path) : more.device,
                                    .inode = has_id ? 0 : more.inode,
                                    .file_offset = head.offset},
            path);
    struct image *image = image_of(tasks, head.pid);
    mappings_add(&image->all, mapping, &tasks->mapping_count);
    mappings_remove(&image->code, mapping.start, mapping.end, &tasks->mapping_count);
    if (mapping.file && (is_long ? more.protection & PROT_EXEC
                                 : !(record.header.misc & PERF_RECORD_MISC_MMAP_DATA))) {
        mappings_add(&image->code, mapping, &tasks->mapping_count);
        image->executable = image->executable ? image->executable : mapped_file_path(mapping.file);
    }
}

void tasks_update(struct tasks *tasks, const struct perf_record *record) {
    if (record->header.type == PERF_RECORD_MMAP || record->header.type == PERF_RECORD_MMAP2)
        note_mapping(tasks, *record);
    else if (record->header.type == PERF_RECORD_COMM)
        note_name(tasks, *record);
    else if (record->header.type == PERF_RECORD_FORK)
        note_fork(tasks, *record);
}

uint64_t task_location(struct tasks *tasks, struct task *task, uint64_t address, bool *unmapped) {
    const struct mapping *mapping =
        mappings_find(is_kernel_address(address) ? tasks->kernel : task->image->all, address);
    *unmapped |= !mapping;
    return mapping && mapping->file
               ? mapped_file_location(mapping->file, address - mapping->start + mapping->offset)
               : location_make(0, address);
}

/* Nothing records an unmapping, so a library is known to be gone only by what takes its place. */
static bool is_part_of(const struct image *image, const struct mapping *mapping,
                       const struct mapping *code, const struct object *module) {
    if (mapping->file)
        return mapping->file == code->file;
    return mapped_file_path(code->file) == image->executable ||
           mapped_file_starts_zeroes(code->file, module->start, mapping->first_start);
}

const struct object *task_object(struct tasks *tasks, struct task *task, uint64_t address,
                                 bool in_kernel, bool *unmapped) {
    const struct mapping *mapping =
        mappings_find(is_kernel_address(address) ? tasks->kernel : task->image->all, address);
    *unmapped |= !mapping || in_kernel != is_kernel_address(address);
    if (is_kernel_address(address) || (mapping && mapping->shared))
        return is_kernel_address(address) ? tasks->kernel_memory : mapping->shared;
    /* A module's data lies behind its code, whether or not perf recorded data mappings. */
    const struct mapping *code = mappings_at_or_below(task->image->code, address);
    const struct object *module =
        code ? mapped_file_data(code->file, code->start, code->offset, address) : NULL;
    return module && (!mapping || is_part_of(task->image, mapping, code, module)) ? module : NULL;
}
