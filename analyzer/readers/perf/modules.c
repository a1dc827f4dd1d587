#include "analyzer/readers/perf/modules.h"

#include "analyzer/model/each.h"
#include "common/system/files.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define PAGE_SIZE (4 * KIB) /* the smallest */
#define LARGEST_PAGE (64 * KIB)

struct mapped_file {
    struct mapped_files *all;
    char *path, *build_id;
    guint module;
    GArray *segments;    /* GElf_Phdr; NULL until it is a module */
    GHashTable *objects; /* by load bias */
};

struct mapped_files {
    struct profile *profile;
    uint64_t recorded;
    GHashTable *by_identity;
};

static void mapped_file_free(gpointer data) {
    struct mapped_file *file = data;
    g_clear_pointer(&file->segments, g_array_unref);
    g_clear_pointer(&file->objects, g_hash_table_unref);
    g_free(file);
}

struct mapped_files *mapped_files_new(struct profile *profile, uint64_t recorded) {
    struct mapped_files *files = g_new(struct mapped_files, 1);
    *files = (struct mapped_files){
        profile, recorded,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, mapped_file_free)};
    return files;
}

void mapped_files_free(struct mapped_files *files) {
    g_hash_table_unref(files->by_identity);
    g_free(files);
}

struct mapped_file *mapped_file_of(struct mapped_files *files, const char *path,
                                   const char *build_id) {
    build_id = build_id ? build_id : "";
    g_autofree char *identity = g_strconcat(build_id, " ", path, NULL);
    struct mapped_file *file = g_hash_table_lookup(files->by_identity, identity);
    if (!file) {
        GStringChunk *strings = files->profile->strings;
        file = g_new(struct mapped_file, 1);
        *file = (struct mapped_file){.all = files,
                                     .path = g_string_chunk_insert(strings, path),
                                     .build_id = g_string_chunk_insert(strings, build_id)};
        g_hash_table_insert(files->by_identity, g_steal_pointer(&identity), file);
    }
    return file;
}

const char *mapped_file_path(const struct mapped_file *file) {
    return file->path;
}

static void read_segments(const char *path, GArray *segments) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            g_array_append_val(segments, segment);
    }
    elf_end(elf);
    close(fd);
}

static void make_module(struct mapped_file *file) {
    struct profile *profile = file->all->profile;
    file->segments = NEW_ARRAY(GElf_Phdr);
    file->objects = g_hash_table_new(NULL, NULL);
    file->module = profile_add_module(
        profile, (struct module){.path = file->path, .build_id = file->build_id});
    struct module *module = profile->modules->pdata[file->module];
    struct stat status;
    if (!module || !module->file || stat(module->file, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    read_segments(module->file, file->segments);
    /* A copy under --symfs is newer than the recording, but the user has vouched for it. */
    if (!*file->build_id &&
        (module->file != module->path || modification_time(&status) <= file->all->recorded)) {
        module->file_size = (uint64_t)status.st_size;
        module->modified = modification_time(&status);
    }
}

uint64_t mapped_file_location(struct mapped_file *file, uint64_t offset) {
    if (!file->segments)
        make_module(file);
    EACH_ELEMENT (GElf_Phdr, segment, file->segments) {
        if (offset - segment->p_offset < segment->p_filesz)
            return location_make(file->module, offset - segment->p_offset + segment->p_vaddr);
    }
    return location_make(file->module, offset);
}

static const struct object *object_at_bias(struct mapped_file *file, uint64_t bias) {
    struct object *object = g_hash_table_lookup(file->objects, GSIZE_TO_POINTER(bias));
    if (!object) {
        const GElf_Phdr *last = &g_array_index(file->segments, GElf_Phdr, file->segments->len - 1);
        object = g_new(struct object, 1);
        *object = (struct object){.kind = OBJECT_MODULE,
                                  .start = bias,
                                  .size = last->p_vaddr + last->p_memsz,
                                  .location = location_make(file->module, 0)};
        g_ptr_array_add(file->all->profile->objects, object);
        g_hash_table_insert(file->objects, GSIZE_TO_POINTER(bias), object);
    }
    return object;
}

const struct object *mapped_file_data(struct mapped_file *file, uint64_t start, uint64_t offset,
                                      uint64_t address) {
    if (!file->segments)
        make_module(file);
    /* One page of the file can end one segment and start the next, so only code tells the bias. */
    EACH_ELEMENT (GElf_Phdr, code, file->segments) {
        uint64_t first = code->p_offset - code->p_offset % PAGE_SIZE;
        if (!(code->p_flags & PF_X) || offset - first >= code->p_offset + code->p_filesz - first)
            continue;
        uint64_t bias = start - offset + code->p_offset - code->p_vaddr;
        EACH_ELEMENT (GElf_Phdr, segment, file->segments) {
            if (address - bias - segment->p_vaddr < segment->p_memsz)
                return object_at_bias(file, bias);
        }
    }
    return NULL;
}

bool mapped_file_starts_zeroes(const struct mapped_file *file, uint64_t bias, uint64_t start) {
    EACH_ELEMENT (GElf_Phdr, segment, file->segments) {
        uint64_t zeroes = bias + segment->p_vaddr + segment->p_filesz;
        for (uint64_t page = PAGE_SIZE; segment->p_memsz > segment->p_filesz &&
                                        page <= CLAMP(segment->p_align, PAGE_SIZE, LARGEST_PAGE);
             page *= 2) {
            /* The page with the file's last bytes is mapped from the file. */
            if (start % page == 0 &&
                (start - zeroes < page || (!segment->p_filesz && zeroes - start < page)))
                return true;
        }
    }
    return false;
}
