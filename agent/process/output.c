#include "agent/process/output.h"

#include "agent/base/pages.h"
#include "common/perf/calls.h"
#include "common/system/files.h"
#include "common/system/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <unistd.h>

/* Processes share the cap through the usage file: each byte appended to it reserves this much. It
 * is also a block of the disk, which is what a directory takes and what a file can waste. */
#define RESERVATION (4 * KIB)
/* For the recording's own directories and files. */
#define FIXED_RESERVATIONS 6

bool output_init(struct output *output, struct subject *subject) {
    output->subject = subject;
    output->directory = output->usage = output->board = -1;
    /* At once, in case the host changes its root directory. */
    output->parent = directory_open_own(subject->directory, false);
    stream_init(&output->process, PROCESS_FILE, 0, output->process_buffer,
                sizeof output->process_buffer);
    stream_init(&output->threads, THREAD_MAP_FILE, 0, output->threads_buffer,
                sizeof output->threads_buffer);
    stream_init(&output->addresses, ADDRESS_MAP_FILE, 0, output->addresses_buffer,
                sizeof output->addresses_buffer);
    struct record process = {
        RECORD_PROCESS, .process = {(uint64_t)subject->pid, (uint64_t)subject->parent_pid,
                                    subject->start_time, subject->settings.line_size,
                                    bytes_of(subject->executable), bytes_of(subject->first_name)}};
    stream_add(&output->process, &process);
    void *memory = pages_map_unforked(compressor_size());
    output->compressor = memory ? compressor_init(memory) : NULL;
    return output->compressor;
}

void output_deinit(struct output *output) {
    pages_unmap(output->compressor, compressor_size());
}

/* Returns 0, or a negative errno. */
static int reserve(struct output *output, uint64_t size) {
    static const char marks[FRAME_MAX_SIZE / RESERVATION + 2];
    if (output->allowance >= size)
        return 0;
    size_t count = howmany(size - output->allowance, RESERVATION);
    ssize_t written = write(output->usage, marks, count);
    if (written != (ssize_t)count)
        return written < 0 ? -errno : -ENOSPC;
    if (((uint64_t)lseek(output->usage, 0, SEEK_CUR) + FIXED_RESERVATIONS) * RESERVATION >
        output->subject->settings.max_size) {
        output->subject->state = PROCESS_SIZE_CAP_REACHED;
        close(file_open_private(output->parent, FULL_FILE, O_WRONLY));
        return -EDQUOT;
    }
    output->allowance += count * RESERVATION;
    return 0;
}

static int open_directory(struct output *output) {
    if (output->directory >= 0)
        return 0;
    if (output->parent < 0)
        output->parent = directory_open_own(output->subject->directory, false);
    if (output->parent < 0)
        return output->parent;
    if (output->usage < 0)
        output->usage = file_open_private(output->parent, USAGE_FILE, O_WRONLY | O_APPEND);
    int error = output->usage < 0 ? output->usage : reserve(output, RESERVATION);
    if (error)
        return error;
    output->allowance -= RESERVATION;
    char name[48];
    snprintf(name, sizeof name, PROCESS_DIRECTORY_PREFIX "%d", output->subject->pid);
    output->directory = directory_create_unique(output->parent, name, sizeof name);
    return MIN(output->directory, 0);
}

int output_board(struct output *output) {
    if (output->board < 0 && output->parent >= 0)
        output->board = file_open_private(output->parent, BOARD_FILE, O_RDWR);
    return output->board;
}

static int write_frame(struct output *output, struct stream *stream) {
    if (stream->records == 0)
        return 0;
    /* glibc passes the host's seteuid() on to this thread, and the host can still go back. */
    if (geteuid() != output->subject->user && calls_are_safe(CALLS_FOR_OTHER_USERS))
        setfsuid(output->subject->user);
    int error = open_directory(output);
    struct stat file;
    uint64_t waste =
        error || stream->has_file || fstatat(output->directory, stream->file, &file, 0) == 0
            ? 0
            : RESERVATION;
    if (!error)
        error = reserve(output, stream_largest_size(stream) + waste);
    if (error)
        return error;
    unsigned records = stream->records;
    ssize_t written = stream_flush(stream, output->compressor, output->directory);
    if (written < 0)
        return (int)written;
    output->subject->totals.written += stream->thread ? records : 0;
    stream->has_file = true;
    output->allowance -= MIN(output->allowance, (uint64_t)written + waste);
    return 0;
}

void output_flush(struct output *output, struct stream *stream) {
    struct stream *order[] = {&output->process, &output->threads, &output->addresses, stream};
    int error = 0;
    for (size_t i = 0; i < COUNT_OF(order) && !error; i++)
        error = write_frame(output, order[i]);
    if (!error)
        return;
    /* The maps keep their records for as long as they have room, in case the disk recovers. */
    if (stream->thread) {
        output->subject->totals.lost_samples += stream->records;
        stream_clear(stream);
    }
    if (output->subject->state != PROCESS_SIZE_CAP_REACHED) {
        char explanation[128];
        snprintf(explanation, sizeof explanation, "writing the recording failed: %s",
                 error_text(-error));
        output_problem(output, PROBLEM_WRITE_FAILED, explanation);
        /* An empty file needs no room, where the record of the problem may never find any. */
        close(file_open_private(output->parent, WRITE_FAILED_FILE, O_WRONLY));
        output->subject->write_error = -error;
    }
}

void output_add(struct output *output, struct stream *stream, const struct record *record) {
    if (stream_add(stream, record))
        return;
    output_flush(output, stream);
    stream_add(stream, record);
}

void output_problem(struct output *output, enum problem problem, const char *explanation) {
    struct record record = {RECORD_PROBLEM, .problem = {problem, bytes_of(explanation)}};
    if (!(output->problems_told & 1U << problem) && stream_add(&output->process, &record))
        output->problems_told |= 1U << problem;
}
