#include "analyzer/views/export/pprof.h"

#include "analyzer/model/each.h"
#include "analyzer/model/relay.h"
#include "analyzer/naming/data.h"
#include "analyzer/views/export/wire.h"
#include "analyzer/views/page.h"

#include <zlib.h>

/* The field numbers of profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum {
    MAPPING_ID = 1,
    MAPPING_LIMIT = 3,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINED
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

/* Fields may come in any order, so each thing is written when it is first referred to. */
struct writer {
    const struct stacks *stacks;
    GString *profile;                                       /* the part that is being written */
    GHashTable *strings, *mappings, *locations, *functions; /* to their ids */
    GPtrArray *fields[PART_COUNT]; /* what each thread, path and variable adds to a sample */
};

static uint64_t id_of(GHashTable *ids, gconstpointer key, bool *fresh) {
    gpointer id;
    *fresh = !g_hash_table_lookup_extended(ids, key, NULL, &id);
    if (*fresh)
        g_hash_table_insert(ids, (gpointer)key, id = GSIZE_TO_POINTER(g_hash_table_size(ids) + 1));
    return GPOINTER_TO_SIZE(id);
}

/* The text must outlast the writer. Strings count from 0, which is the empty one. */
static uint64_t string_id(struct writer *writer, const char *text) {
    bool fresh;
    uint64_t id = id_of(writer->strings, text ? text : "", &fresh);
    if (fresh) {
        g_autofree char *safe = printable(text ? text : "");
        wire_bytes(writer->profile, PROFILE_STRING, safe, strlen(safe));
    }
    return id - 1;
}

/* Addresses are those in the module's file, which a mapping of the whole address space tells pprof.
 * So one mapping serves every process. */
static uint64_t mapping_id(struct writer *writer, uint64_t location) {
    struct binary *binary = namer_binary(writer->stacks->namer, location);
    bool fresh = false;
    uint64_t id = binary ? id_of(writer->mappings, binary, &fresh) : 0;
    if (!fresh)
        return id;
    bool has_debug = binary_debug(binary);
    uint64_t file = string_id(writer, binary->module->path);
    const uint64_t mapping[] = {[MAPPING_ID] = id,
                                [MAPPING_LIMIT] = UINT64_MAX,
                                [MAPPING_FILE] = file,
                                [MAPPING_BUILD_ID] = string_id(writer, binary->module->build_id),
                                [MAPPING_HAS_FUNCTIONS] = binary->file || binary->kernel,
                                [MAPPING_HAS_FILES] = has_debug,
                                [MAPPING_HAS_LINES] = has_debug,
                                [MAPPING_HAS_INLINED] = has_debug};
    wire_nest(writer->profile, PROFILE_MAPPING, wire_numbers(mapping, COUNT_OF(mapping)));
    return id;
}

static uint64_t function_id(struct writer *writer, const struct source_frame *frame) {
    uint64_t name = string_id(writer, frame->function), file = string_id(writer, frame->file);
    bool fresh;
    uint64_t id = id_of(writer->functions, GSIZE_TO_POINTER(file << 32 | name), &fresh);
    const uint64_t function[] = {
        [FUNCTION_ID] = id, [FUNCTION_NAME] = name, [FUNCTION_FILE] = file};
    if (fresh)
        wire_nest(writer->profile, PROFILE_FUNCTION, wire_numbers(function, COUNT_OF(function)));
    return id;
}

static uint64_t location_id(struct writer *writer, uint64_t location) {
    bool fresh;
    uint64_t id = id_of(writer->locations, GSIZE_TO_POINTER(location), &fresh);
    if (!fresh)
        return id;
    /* A location leaves out the top bits, which are all set in the kernel's addresses. */
    uint64_t address = location_address(location);
    if (address >> (LOCATION_ADDRESS_BITS - 1))
        address |= UINT64_MAX << LOCATION_ADDRESS_BITS;
    const uint64_t fields[] = {[LOCATION_ID] = id,
                               [LOCATION_MAPPING] = mapping_id(writer, location),
                               [LOCATION_ADDRESS] = address};
    GString *message = wire_numbers(fields, COUNT_OF(fields));
    g_autoptr(GArray) frames = namer_frames(writer->stacks->namer, location, NULL);
    EACH_ELEMENT (struct source_frame, frame, frames) {
        if (!frame->function)
            continue;
        const uint64_t line[] = {
            [LINE_FUNCTION] = function_id(writer, frame), [LINE_NUMBER] = frame->line};
        wire_nest(message, LOCATION_LINE, wire_numbers(line, COUNT_OF(line)));
    }
    wire_nest(writer->profile, PROFILE_LOCATION, message);
    return id;
}

static void add_label(struct writer *writer, GString *sample, const char *key, const char *text,
                      uint64_t number) {
    if (!number && !(text && *text))
        return;
    uint64_t key_id = string_id(writer, key);
    const uint64_t label[] = {
        [LABEL_KEY] = key_id, [LABEL_TEXT] = string_id(writer, text), [LABEL_NUMBER] = number};
    wire_nest(sample, SAMPLE_LABEL, wire_numbers(label, COUNT_OF(label)));
}

static void encode_thread(struct writer *writer, guint index, GString *sample) {
    const struct thread *thread = writer->stacks->profile->threads->pdata[index];
    add_label(writer, sample, "program", program_of(thread), 0);
    add_label(writer, sample, "thread", name_thread(writer->stacks->namer, thread), 0);
    add_label(writer, sample, "pid", NULL, thread->process->pid);
    add_label(writer, sample, "tid", NULL, thread->tid);
}

static void encode_path(struct writer *writer, guint index, GString *sample) {
    const struct call_path *path = writer->stacks->paths->pdata[index];
    const struct stack *callers = path->callers;
    GString *locations = g_string_new("");
    wire_varint(locations, location_id(writer, path->location));
    /* The byte before a return address is part of the call. */
    for (unsigned i = 0; callers && i < callers->depth && location_address(callers->frames[i]); i++)
        wire_varint(locations, location_id(writer, callers->frames[i] - 1));
    wire_nest(sample, SAMPLE_LOCATIONS, locations);
}

static void encode_variable(struct writer *writer, guint index, GString *sample) {
    add_label(writer, sample, "variable", writer->stacks->variables->pdata[index], 0);
}

static const GString *fields_of(struct writer *writer, enum stack_part part, guint index) {
    static void (*const encode[PART_COUNT])(struct writer *, guint, GString *) = {
        encode_thread, encode_path, encode_variable};
    GPtrArray *known = writer->fields[part];
    if (index >= known->len)
        g_ptr_array_set_size(known, (gint)index + 1);
    if (!known->pdata[index])
        encode[part](writer, index, known->pdata[index] = g_string_new(""));
    return known->pdata[index];
}

static void fields_free(gpointer fields) {
    if (fields)
        g_string_free(fields, TRUE);
}

/* `sample` and `values` are only room to work in. */
static void add_sample(struct writer *writer, const struct stack_total *total, GString *sample,
                       GString *values) {
    /* What changes least from one sample to the next comes first, as one long repeat. */
    static const enum stack_part order[] = {PART_PATH, PART_THREAD, PART_VARIABLE};
    g_string_truncate(sample, 0);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const GString *fields = fields_of(writer, order[i], total->parts[order[i]]);
        g_string_append_len(sample, fields->str, (gssize)fields->len);
    }
    wire_varint(g_string_truncate(values, 0), total->samples);
    wire_varint(values, total->weight);
    wire_bytes(sample, SAMPLE_VALUES, values->str, values->len);
    wire_bytes(writer->profile, PROFILE_SAMPLE, sample->str, sample->len);
}

static void add_type(struct writer *writer, unsigned field, const char *name, const char *unit) {
    uint64_t name_id = string_id(writer, name);
    const uint64_t type[] = {[TYPE_NAME] = name_id, [TYPE_UNIT] = string_id(writer, unit)};
    wire_nest(writer->profile, field, wire_numbers(type, COUNT_OF(type)));
}

static void add_header(struct writer *writer) {
    const struct stacks *stacks = writer->stacks;
    bool is_time = stacks_are_time(stacks);
    const char *name = is_time                   ? "cpu"
                       : stacks->taken->len == 1 ? stacks->taken->pdata[0]
                                                 : "events";
    const char *unit = is_time ? "nanoseconds" : "count";
    string_id(writer, "");
    add_type(writer, PROFILE_SAMPLE_TYPE, "samples", "count");
    add_type(writer, PROFILE_SAMPLE_TYPE, name, unit);
    add_type(writer, PROFILE_PERIOD_TYPE, name, unit);
    wire_number(writer->profile, PROFILE_PERIOD, stacks->weight / stacks->samples);
    wire_number(writer->profile, PROFILE_TIME, stacks->profile->wall_time);
    wire_number(writer->profile, PROFILE_DURATION, stacks->last_time - stacks->first_time);

    /* The first mapping is taken for the program. */
    const struct thread *first =
        stacks->profile->threads
            ->pdata[g_array_index(stacks->totals, struct stack_total, 0).parts[PART_THREAD]];
    for (guint i = 1; i < stacks->profile->modules->len; i++) {
        const struct module *module = stacks->profile->modules->pdata[i];
        if (g_strcmp0(module->path, first->process->executable) == 0)
            mapping_id(writer, location_make(i, 0));
    }
}

struct gzip {
    z_stream zip;
    FILE *stream;
};

static void write_compressed(struct gzip *gzip, int flush) {
    do {
        Bytef packed[16 * KIB];
        gzip->zip.next_out = packed;
        gzip->zip.avail_out = sizeof packed;
        deflate(&gzip->zip, flush);
        fwrite(packed, 1, sizeof packed - gzip->zip.avail_out, gzip->stream);
    } while (!gzip->zip.avail_out);
}

static void compress_block(void *context, const GString *block) {
    struct gzip *gzip = context;
    gzip->zip.next_in = (Bytef *)block->str;
    gzip->zip.avail_in = (uInt)block->len;
    write_compressed(gzip, Z_NO_FLUSH);
}

void pprof_write(struct stacks *stacks, FILE *stream) {
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    g_autoptr(GString) sample = g_string_new(""), values = g_string_new("");
    g_autoptr(GHashTable) strings = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
    struct gzip gzip = {.stream = stream};
    deflateInit2(&gzip.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    struct relay *relay = relay_new(compress_block, &gzip);
    struct writer writer = {stacks,    relay_block(relay), strings, mappings,
                            locations, functions,          {0}};
    for (enum stack_part part = 0; part < PART_COUNT; part++)
        writer.fields[part] = g_ptr_array_new_with_free_func(fields_free);
    add_header(&writer);
    /* Samples that follow their like compress faster, and to far less. */
    stacks_sort(stacks, PART_PATH);
    EACH_ELEMENT (struct stack_total, total, stacks->totals) {
        writer.profile = relay_block(relay);
        add_sample(&writer, total, sample, values);
    }
    relay_finish(relay);
    write_compressed(&gzip, Z_FINISH);
    deflateEnd(&gzip.zip);
    for (enum stack_part part = 0; part < PART_COUNT; part++)
        g_ptr_array_unref(writer.fields[part]);
}
