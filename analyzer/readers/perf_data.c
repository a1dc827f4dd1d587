/* The layout is that of the kernel's tools/perf/Documentation/perf.data-file-format.txt. */
#include "analyzer/readers/perf_data.h"

#include "analyzer/model/each.h"
#include "analyzer/model/error.h"
#include "analyzer/readers/address_spaces.h"
#include "analyzer/readers/directory.h"
#include "common/system/files.h"

#include <linux/perf_event.h>
#include <sys/stat.h>
#include <zstd.h>

#define FEATURE_BUILD_ID 2
#define PIPE_HEADER_SIZE 16
/* The records that the perf tool adds to the kernel's. */
#define RECORD_ATTRIBUTES 64
#define RECORD_BUILD_ID 67
#define RECORD_TRACING_DATA 66
#define RECORD_AUXTRACE 71
#define RECORD_COMPRESSED 81
#define RECORD_COMPRESSED_AND_PADDED 83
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
    GHashTable *ids;                   /* of that event and its like */
    bool has_other_events;
    GHashTable *build_ids; /* by path */
    ZSTD_DStream *inflater;
    uint64_t most_inflated;
    GByteArray *inflated; /* the records that were compressed */
    struct address_spaces *spaces;
};

static bool take(struct bytes *from, void *to, size_t size) {
    if (from->size < size || !size)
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

/* A hybrid processor has the same event once for each kind of core, with that in the top half. */
static void add_event(struct parser *parser, struct bytes stored, struct bytes ids) {
    struct perf_event_attr attributes = {0}, *first = &parser->attributes;
    take(&stored, &attributes, MIN(stored.size, sizeof attributes));
    bool samples =
        attributes.sample_period && (attributes.sample_type & PERF_SAMPLE_IP) &&
        (attributes.sample_type & PERF_SAMPLE_TID) &&
        !(attributes.type == PERF_TYPE_SOFTWARE && attributes.config == PERF_COUNT_SW_DUMMY);
    if (samples && !first->sample_type)
        *first = attributes;
    bool wanted = samples && attributes.type == first->type &&
                  attributes.sample_type == first->sample_type &&
                  (uint32_t)attributes.config == (uint32_t)first->config;
    parser->has_other_events |= !wanted;
    for (uint64_t id; wanted && take(&ids, &id, sizeof id);)
        g_hash_table_add(parser->ids, GSIZE_TO_POINTER(id));
}

static void read_attributes(struct parser *parser, const struct file_header *header) {
    struct section ids = {0};
    uint64_t size = header->attribute_size - sizeof ids;
    for (struct bytes rest = section_of(parser->file, header->attributes);
         header->attribute_size > sizeof ids && header->attribute_size <= rest.size;) {
        struct bytes stored = {rest.data, size};
        rest = section_of(rest, (struct section){size, UINT64_MAX});
        take(&rest, &ids, sizeof ids);
        add_event(parser, stored, section_of(parser->file, ids));
    }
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

static void read_build_id(struct parser *parser, const struct perf_event_header *header,
                          struct bytes content) {
    struct {
        int32_t pid;
        uint8_t bits[BUILD_ID_SIZE], size, reserved[3];
    } entry;
    if (!take(&content, &entry, sizeof entry))
        return;
    size_t size = header->misc & BUILD_ID_HAS_SIZE ? MIN(entry.size, BUILD_ID_SIZE) : BUILD_ID_SIZE;
    g_hash_table_insert(parser->build_ids, text_of(content),
                        hexadecimal((struct bytes){entry.bits, size}));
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
    for (struct bytes records = section_of(parser->file, section), content;
         take_record(&records, &record, &content);)
        read_build_id(parser, &record, content);
}

/* All the compressed records are one stream, which is cut anywhere. */
static void inflate(struct parser *parser, const struct perf_event_header *header,
                    struct bytes content) {
    uint64_t size = content.size;
    if (header->type == RECORD_COMPRESSED_AND_PADDED && !take(&content, &size, sizeof size))
        return;
    uint8_t buffer[16 * KIB];
    ZSTD_inBuffer input = {content.data, MIN(size, content.size), 0};
    ZSTD_outBuffer output = {buffer, sizeof buffer, sizeof buffer};
    while ((input.pos < input.size || output.pos == output.size) &&
           parser->inflated->len <= parser->most_inflated) {
        output.pos = 0;
        if (ZSTD_isError(ZSTD_decompressStream(parser->inflater, &output, &input)))
            return;
        g_byte_array_append(parser->inflated, buffer, (guint)output.pos);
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
    if (header->type != PERF_RECORD_SAMPLE)
        return;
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
    if (parser->has_other_events && id && !g_hash_table_contains(parser->ids, GSIZE_TO_POINTER(id)))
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

static void read_preamble(struct parser *parser, const struct perf_event_header *header,
                          struct bytes content) {
    struct {
        uint32_t type, size;
    } attributes;
    struct bytes start = content;
    if (header->type == RECORD_ATTRIBUTES && take(&start, &attributes, sizeof attributes))
        add_event(parser, section_of(content, (struct section){0, attributes.size}),
                  section_of(content, (struct section){attributes.size, UINT64_MAX}));
    else if (header->type == RECORD_BUILD_ID)
        read_build_id(parser, header, content);
    else if (header->type == RECORD_COMPRESSED || header->type == RECORD_COMPRESSED_AND_PADDED)
        inflate(parser, header, content);
}

static void read_addresses(struct parser *parser, const struct perf_event_header *header,
                           struct bytes content) {
    uint32_t pids[2];
    if (header->type == PERF_RECORD_MMAP || header->type == PERF_RECORD_MMAP2)
        read_mapping(parser, header, content);
    else if (header->type == PERF_RECORD_FORK && take(&content, pids, sizeof pids))
        address_spaces_fork(parser->spaces, pids[0], pids[1]);
}

/* Returns how many bytes were left over. */
static uint64_t read_records(struct parser *parser, struct bytes records,
                             void (*read)(struct parser *, const struct perf_event_header *,
                                          struct bytes)) {
    struct perf_event_header header;
    for (struct bytes content; take_record(&records, &header, &content);) {
        /* These two are followed by data that their own size does not cover. */
        uint64_t following = 0;
        if (header.type == RECORD_AUXTRACE || header.type == RECORD_TRACING_DATA)
            take(&content, &following,
                 header.type == RECORD_AUXTRACE ? sizeof(uint64_t) : sizeof(uint32_t));
        else
            read(parser, &header, content);
        records = section_of(records, (struct section){following, UINT64_MAX});
    }
    return records.size;
}

static bool read_all(struct parser *parser, const struct file_header *header, GError **error) {
    struct profile *profile = parser->profile;
    struct section data = {PIPE_HEADER_SIZE, UINT64_MAX};
    if (header->size != PIPE_HEADER_SIZE) {
        read_attributes(parser, header);
        read_build_ids(parser, header);
        /* A perf that was killed leaves the size at 0. */
        data = (struct section){header->data.offset,
                                header->data.size ? header->data.size : UINT64_MAX};
    }
    struct bytes records = section_of(parser->file, data);
    uint64_t unread = read_records(parser, records, read_preamble);
    if (!parser->attributes.sample_type)
        return FAIL(error, "%s has no event that samples instruction addresses", profile->path);
    if (parser->inflated->len > parser->most_inflated)
        return FAIL(error, "%s expands to more than 1 GiB, the most that linesman reads",
                    profile->path);
    profile->source =
        parser->attributes.precise_ip > 1 ? SOURCE_OF_EXACT_INSTRUCTIONS : SOURCE_OF_INSTRUCTIONS;

    /* Each CPU's records come in batches, so a mapping can follow its samples. */
    struct bytes inflated = {parser->inflated->data, parser->inflated->len};
    read_records(parser, records, read_addresses);
    unread += read_records(parser, inflated, read_addresses);
    read_records(parser, records, read_sample);
    read_records(parser, inflated, read_sample);
    if (unread)
        g_ptr_array_add(profile->damage,
                        g_strdup_printf("its last %lu bytes cannot be read", unread));
    profile_sort(profile);
    return true;
}

bool perf_data_parse(struct profile *profile, struct bytes file, uint64_t modified,
                     uint64_t most_inflated, GError **error) {
    struct file_header header = {0};
    struct bytes start = file;
    take(&start, &header, MIN(file.size, sizeof header));
    if (memcmp(header.magic, "PERFILE2", sizeof header.magic) != 0)
        return FAIL(error, "%s is not a perf.data file, and a recording is a directory",
                    profile->path);
    g_autoptr(GHashTable) ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) build_ids =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GByteArray) inflated = g_byte_array_sized_new(1);
    struct parser parser = {.profile = profile,
                            .file = file,
                            .ids = ids,
                            .build_ids = build_ids,
                            .inflater = ZSTD_createDStream(),
                            .most_inflated = most_inflated,
                            .inflated = inflated,
                            .spaces = address_spaces_new(profile, modified)};
    bool read = read_all(&parser, &header, error);
    address_spaces_free(parser.spaces);
    ZSTD_freeDStream(parser.inflater);
    return read;
}

struct profile *perf_data_read(const char *path, GError **error) {
    const char *fault;
    struct stat status;
    g_autoptr(GBytes) file = file_load(path, &fault);
    struct profile *profile = profile_new(path);
    bool read = file && stat(path, &status) == 0
                    ? perf_data_parse(profile, bytes_in(file), modification_time(&status),
                                      RECORDING_SIZE_LIMIT, error)
                    : FAIL(error, "cannot read %s: %s", path, fault);
    if (!read)
        g_clear_pointer(&profile, profile_free);
    return profile;
}
