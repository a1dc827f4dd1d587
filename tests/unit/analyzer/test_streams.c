/* Seeded property tests of writing a stream and reading it back. */
#include "analyzer/readers/agent/directory.h"
#include "analyzer/readers/agent/frames.h"
#include "common/recording/stream.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#define SEEDS 40
#define RECORDS 600
#define THREAD 7

static const char TEXT[] = "some text, \0 a NUL, and \xff bytes that are not UTF-8";

static struct record random_record(uint64_t *seed) {
    struct record record;
    memset(&record, 0, sizeof record);
    record.type =
        (enum record_type[]){RECORD_SAMPLE, RECORD_WATCH, RECORD_MODULE}[next_random(seed) % 3];
    size_t size = record.type == RECORD_SAMPLE  ? offsetof(struct sample_record, branches)
                  : record.type == RECORD_WATCH ? sizeof record.watch
                                                : offsetof(struct module_record, build_id);
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t value = next_random(seed) % 3 ? next_random(seed) >> next_random(seed) % 64 : 0;
        memcpy((char *)&record.sample + at, &value, sizeof value);
    }
    if (record.type == RECORD_MODULE) {
        record.module.build_id = (struct bytes){TEXT, next_random(seed) % sizeof TEXT};
        record.module.path = (struct bytes){TEXT, next_random(seed) % sizeof TEXT};
    }
    return record;
}

static bool starts_text(struct bytes bytes) {
    return !bytes.size || (bytes.size < sizeof TEXT && memcmp(bytes.data, TEXT, bytes.size) == 0);
}

static bool same_record(struct record written, struct record read) {
    if (read.type == RECORD_MODULE && starts_text(read.module.build_id) &&
        starts_text(read.module.path))
        read.module.build_id.data = read.module.path.data = TEXT;
    return written.type == read.type &&
           memcmp(&written.sample, &read.sample, sizeof read.sample) == 0;
}

static GBytes *write_stream(uint64_t seed, struct record records[RECORDS]) {
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL),
                    *path = g_build_filename(directory, "s", NULL);
    g_autofree void *memory = g_malloc(compressor_size());
    struct compressor *compressor = compressor_init(memory);
    int fd = open(directory, O_PATH);
    uint8_t buffer[2048];
    struct stream stream;
    stream_init(&stream, "s", THREAD, buffer, sizeof buffer);
    for (size_t i = 0; i < RECORDS; i++) {
        records[i] = random_record(&seed);
        while (!stream_add(&stream, &records[i]))
            assert_true(stream_flush(&stream, compressor, fd) > 0);
    }
    assert_true(stream_flush(&stream, compressor, fd) > 0);
    const char *fault;
    GBytes *bytes = file_load(path, &fault);
    assert_true(close(fd) == 0 && unlink(path) == 0 && rmdir(directory) == 0);
    return bytes;
}

struct comparison {
    const struct record *written;
    size_t next, read;
};

/* Whatever is read must be what was written, in order, though some may be missing. */
static bool compare(void *context, uint64_t thread, const struct record *record) {
    struct comparison *comparison = context;
    while (comparison->next < RECORDS &&
           !same_record(comparison->written[comparison->next], *record))
        comparison->next++;
    assert_true(thread == THREAD && comparison->next++ < RECORDS);
    comparison->read++;
    return true;
}

static struct stream_damage read_back(struct bytes bytes, const struct record *records,
                                      struct comparison *comparison) {
    *comparison = (struct comparison){records, 0, 0};
    struct frame_reader *reader = frame_reader_new();
    struct stream_damage damage = frames_read(reader, bytes, compare, comparison);
    frame_reader_free(reader);
    return damage;
}

TEST(what_is_written_is_read) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct record records[RECORDS];
        struct comparison comparison;
        g_autoptr(GBytes) bytes = write_stream(seed, records);
        assert_int_equal(read_back(bytes_in(bytes), records, &comparison).skipped_bytes, 0);
        assert_int_equal(comparison.read, RECORDS);
    }
}

TEST(a_cut_stream_keeps_its_start) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct record records[RECORDS];
        struct comparison comparison;
        g_autoptr(GBytes) bytes = write_stream(seed, records);
        struct bytes cut = bytes_in(bytes);
        cut.size -= 1 + seed % 8;
        assert_true(read_back(cut, records, &comparison).cut_short);
        assert_int_equal(comparison.read, comparison.next);
        assert_in_range(comparison.read, RECORDS * 3 / 4, RECORDS - 1);
    }
}

TEST(a_flipped_bit_costs_one_frame_and_is_noticed) {
    for (uint64_t seed = 0; seed < SEEDS * 5; seed++) {
        struct record records[RECORDS];
        struct comparison comparison;
        gsize size;
        uint64_t choice = seed;
        g_autofree uint8_t *data = g_bytes_unref_to_data(write_stream(seed, records), &size);
        data[next_random(&choice) % size] ^= (uint8_t)(1U << seed % 8);
        struct stream_damage damage = read_back((struct bytes){data, size}, records, &comparison);
        assert_in_range(comparison.read, RECORDS * 3 / 4, RECORDS);
        assert_true(comparison.read == RECORDS || damage.skipped_bytes > 0);
    }
}

/* Streams with gaps of junk between them, some longer than the window. */
static GByteArray *write_long_file(uint64_t seed) {
    GByteArray *content = g_byte_array_new();
    for (int part = 0; part < 24; part++) {
        struct record records[RECORDS];
        g_autoptr(GBytes) bytes = write_stream(next_random(&seed), records);
        g_byte_array_append(content, g_bytes_get_data(bytes, NULL), (guint)g_bytes_get_size(bytes));
        guint junk = next_random(&seed) % 4 ? 0 : (guint)(next_random(&seed) % (300 * KIB));
        g_byte_array_set_size(content, content->len + junk);
        memset(content->data + content->len - junk, 'x', junk);
    }
    return g_byte_array_set_size(content, content->len - (guint)(seed % 2));
}

TEST(a_file_read_in_parts_gives_what_it_does_whole) {
    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    struct frame_reader *frames = frame_reader_new();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GByteArray) content = write_long_file(seed);
        assert_true(g_file_set_contents(path, (char *)content->data, content->len, NULL));
        /* The file may also have shrunk since it was measured. */
        uint64_t gone = seed % 4 ? 0 : MIB;
        struct stream_reader whole = {.rest = {content->data, content->len}},
                             parts = {.path = path, .unread = content->len + gone};
        struct record expected, read;
        while (stream_next(frames, &whole, &expected)) {
            assert_true(stream_next(frames, &parts, &read));
            assert_true(read.type == expected.type && read.sample.time == expected.sample.time);
        }
        assert_false(stream_next(frames, &parts, &read));
        assert_int_equal(parts.damage.skipped_bytes, whole.damage.skipped_bytes + gone);
        assert_true(gone || parts.damage.cut_short == whole.damage.cut_short);
    }
    frame_reader_free(frames);
    unlink(path);
}

TEST(later_additions_to_the_format_are_skipped) {
    /* A record of type 99, then a status with eight numbers and a string. */
    uint8_t frame[] = {99, 1, 1, 5, 2, 'h', 'i', RECORD_STATUS, 8, 1, 1, 2, 3,
                       4,  5, 6, 7, 8, 1,   'x'};
    struct cursor cursor = {.at = frame, .end = frame + sizeof frame};
    struct record record;
    assert_int_equal(record_decode(&cursor, &record), DECODE_RECORD);
    assert_true(record.type == RECORD_STATUS && record.status.trap_time == 6);
    assert_int_equal(record_decode(&cursor, &record), DECODE_END);
}

RUN_TESTS(NULL, CASE(what_is_written_is_read), CASE(a_cut_stream_keeps_its_start),
          CASE(a_flipped_bit_costs_one_frame_and_is_noticed),
          CASE(a_file_read_in_parts_gives_what_it_does_whole),
          CASE(later_additions_to_the_format_are_skipped))
