/* The layout is that of the kernel's tools/perf/Documentation/perf.data-file-format.txt. */
#include "analyzer/readers/perf_data.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/readers/address_spaces.h"
#include "analyzer/readers/directory.h"
#include "common/system/files.h"

#include <linux/perf_event.h>
#include <sys/stat.h>

#define FEATURE_BUILD_ID 2
#define FEATURE_COMPRESSED 27
#define RECORD_AUXTRACE 71
#define BUILD_ID_SIZE 20
#define BUILD_ID_HAS_SIZE (1 << 15)

struct section {
    uint64_t offset, size;
};

struct file_header {
    char magic[8];
    uint64_t size, attribute_size;
    struct section attributes, data, event_types;
    uint64_t features[4];
};

struct parser {
    struct profile *profile;
    struct bytes file;
    struct perf_event_attr attributes; /* of the first event that samples */
    GHashTable *ids;                   /* of that event; NULL if there is no other */
    GHashTable *build_ids;             /* by path */
    struct address_spaces *spaces;
};

static bool take(struct bytes *from, void *to, size_t size) {
    if (from->size < size)
        return false;
    memcpy(to, from->data, size);
    *from = (struct bytes){(const char *)from->data + size, from->size - size};
    return true;
}

static struct bytes section_of(struct bytes file, struct section section) {
    uint64_t offset = MIN(section.offset, file.size);
    return (struct bytes){(const char *)file.data + offset, MIN(section.size, file.size - offset)};
}

static char *text_of(struct bytes bytes) {
    return g_strndup(bytes.data, bytes.size);
}

static bool read_attributes(struct parser *parser, const struct file_header *header) {
    struct bytes entries = section_of(parser->file, header->attributes);
    uint64_t size = header->attribute_size - sizeof(struct section);
    if (header->attribute_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
        return false;
    for (uint64_t at = 0; header->attribute_size <= entries.size - at;
         at += header->attribute_size) {
        struct perf_event_attr *attributes = &parser->attributes;
        struct section ids;
        memcpy(attributes, (const char *)entries.data + at, MIN(size, sizeof *attributes));
        memcpy(&ids, (const char *)entries.data + at + size, sizeof ids);
        if (!attributes->sample_period ||
            (attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY))
            continue;
        parser->ids = entries.size > header->attribute_size ? g_hash_table_new(NULL, NULL) : NULL;
        uint64_t id;
        for (struct bytes list = section_of(parser->file, ids);
             parser->ids && take(&list, &id, sizeof id);)
            g_hash_table_add(parser->ids, GSIZE_TO_POINTER(id));
        return (attributes->sample_type & PERF_SAMPLE_IP) &&
               (attributes->sample_type & PERF_SAMPLE_TID);
    }
    return false;
}

/* Takes the next record, and gives its content. */
static bool take_record(struct bytes *records, struct perf_event_header *header,
                        struct bytes *content) {
    struct bytes rest = *records;
    if (!take(&rest, header, sizeof *header) || header->size < sizeof *header ||
        header->size > records->size)
        return false;
    *content = (struct bytes){rest.data, header->size - sizeof *header};
    *records = section_of(*records, (struct section){header->size, UINT64_MAX});
    return true;
}

static void read_build_ids(struct parser *parser, const struct file_header *header) {
    /* After the data comes a section for each feature that is present, in order. */
    uint64_t rank = (uint64_t)__builtin_popcountll(header->features[0] % (1 << FEATURE_BUILD_ID));
    struct bytes table =
        section_of(parser->file, (struct section){header->data.offset + header->data.size +
                                                      rank * sizeof(struct section),
                                                  UINT64_MAX});
    struct section section;
    if (!(header->features[0] >> FEATURE_BUILD_ID & 1) || !take(&table, &section, sizeof section))
        return;
    struct perf_event_header record;
    struct {
        int32_t pid;
        uint8_t bits[BUILD_ID_SIZE], size, reserved[3];
    } entry;
    for (struct bytes records = section_of(parser->file, section), content;
         take_record(&records, &record, &content) && take(&content, &entry, sizeof entry);) {
        size_t size =
            record.misc & BUILD_ID_HAS_SIZE ? MIN(entry.size, BUILD_ID_SIZE) : BUILD_ID_SIZE;
        g_hash_table_insert(parser->build_ids, text_of(content),
                            hexadecimal((struct bytes){entry.bits, size}));
    }
}

static void read_mapping(struct parser *parser, const struct perf_event_header *header,
                         struct bytes content) {
    struct {
        uint32_t pid, tid;
        uint64_t start, size, offset;
    } mapping;
    struct {
        uint8_t build_id_size, reserved[3], build_id[BUILD_ID_SIZE];
        uint32_t protection, flags;
    } more;
    if (!take(&content, &mapping, sizeof mapping) || (header->misc & PERF_RECORD_MISC_MMAP_DATA) ||
        (header->type == PERF_RECORD_MMAP2 && !take(&content, &more, sizeof more)))
        return;
    g_autofree char *path = text_of(content);
    g_autofree char *build_id =
        header->type == PERF_RECORD_MMAP2 && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
            ? hexadecimal((struct bytes){more.build_id, MIN(more.build_id_size, BUILD_ID_SIZE)})
            : g_strdup(g_hash_table_lookup(parser->build_ids, path));
    address_spaces_map(parser->spaces, mapping.pid, mapping.start, mapping.size, mapping.offset,
                       path, build_id);
}

static void read_sample(struct parser *parser, const struct perf_event_header *header,
                        struct bytes content) {
    enum { IDENTIFIER, IP, TID, TIME, ADDRESS, ID, STREAM, CPU, PERIOD };
    static const uint64_t order[] = {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
                                     PERF_SAMPLE_TIME,       PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
                                     PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD};
    uint64_t fields[COUNT_OF(order)] = {
        [PERIOD] = parser->attributes.freq ? 1 : parser->attributes.sample_period};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if ((parser->attributes.sample_type & order[i]) &&
            !take(&content, &fields[i], sizeof fields[i]))
            return;
    }
    uint64_t id = fields[IDENTIFIER] ? fields[IDENTIFIER] : fields[ID];
    if (parser->ids && id && !g_hash_table_contains(parser->ids, GSIZE_TO_POINTER(id)))
        return;
    uint32_t pid = (uint32_t)fields[TID], tid = (uint32_t)(fields[TID] >> 32);
    bool in_user_code = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    struct event event = {
        .time = fields[TIME],
        .location = in_user_code ? address_spaces_locate(parser->spaces, pid, fields[IP]) : 0,
        .thread = address_spaces_thread(parser->spaces, pid, tid),
        .weight = (uint32_t)MIN(fields[PERIOD], UINT32_MAX),
        .cpu = (uint16_t)fields[CPU]};
    g_array_append_val(parser->profile->events, event);
}

static void read_records(struct parser *parser, struct bytes records, bool samples) {
    struct perf_event_header header;
    for (struct bytes content; take_record(&records, &header, &content);) {
        uint32_t ids[2];
        uint64_t trace_size;
        if (header.type == RECORD_AUXTRACE && take(&content, &trace_size, sizeof trace_size))
            records = section_of(records, (struct section){trace_size, UINT64_MAX});
        else if (samples && header.type == PERF_RECORD_SAMPLE)
            read_sample(parser, &header, content);
        else if (!samples && (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2))
            read_mapping(parser, &header, content);
        else if (!samples && header.type == PERF_RECORD_FORK && take(&content, ids, sizeof ids))
            address_spaces_fork(parser->spaces, ids[0], ids[1]);
    }
    if (samples && records.size)
        g_ptr_array_add(parser->profile->damage,
                        g_strdup_printf("its last %lu bytes cannot be read", records.size));
}

bool perf_data_parse(struct profile *profile, struct bytes file, uint64_t modified,
                     GError **error) {
    struct file_header header;
    struct bytes start = file;
    if (!take(&start, &header, sizeof header) ||
        memcmp(header.magic, "PERFILE2", sizeof header.magic) != 0)
        return FAIL(error, "%s is not a perf.data file, and a recording is a directory",
                    profile->path);
    if (header.size < sizeof header || (header.features[0] >> FEATURE_COMPRESSED & 1))
        return FAIL(error,
                    "%s is piped or compressed, which this version cannot read; run perf record "
                    "with -o FILE and without -z",
                    profile->path);
    struct parser parser = {.profile = profile, .file = file};
    if (!read_attributes(&parser, &header)) {
        g_clear_pointer(&parser.ids, g_hash_table_unref);
        return FAIL(error, "%s has no event that samples instruction addresses", profile->path);
    }
    profile->source =
        parser.attributes.precise_ip > 1 ? SOURCE_OF_EXACT_INSTRUCTIONS : SOURCE_OF_INSTRUCTIONS;
    parser.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    parser.spaces = address_spaces_new(profile, modified);
    read_build_ids(&parser, &header);
    /* Each CPU's records come in batches, so a mapping can follow its samples. A perf that was
     * killed leaves the size at 0. */
    struct bytes records =
        section_of(file, (struct section){header.data.offset,
                                          header.data.size ? header.data.size : UINT64_MAX});
    read_records(&parser, records, false);
    read_records(&parser, records, true);
    profile_sort(profile);
    address_spaces_free(parser.spaces);
    g_hash_table_unref(parser.build_ids);
    g_clear_pointer(&parser.ids, g_hash_table_unref);
    return true;
}

struct profile *perf_data_read(const char *path, GError **error) {
    const char *fault;
    struct stat status;
    g_autoptr(GBytes) file = file_load(path, &fault);
    struct profile *profile = profile_new(path);
    bool read = file && stat(path, &status) == 0
                    ? perf_data_parse(profile, bytes_in(file), modification_time(&status), error)
                    : FAIL(error, "cannot read %s: %s", path, fault);
    if (!read)
        g_clear_pointer(&profile, profile_free);
    return profile;
}
