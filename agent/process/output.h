/* The files of one process directory, within the recording's size cap. */
#pragma once

#include "agent/process/subject.h"
#include "common/recording/stream.h"

struct output {
    struct subject *subject;
    struct compressor *compressor;
    int parent, directory, usage, board; /* descriptors, or -1 until first needed */
    uint64_t allowance;                  /* bytes reserved under the cap and not yet written */
    unsigned problems_told;
    struct stream process, threads, addresses;
    uint8_t process_buffer[8 * KIB], threads_buffer[16 * KIB], addresses_buffer[32 * KIB];
};

bool output_init(struct output *output, struct subject *subject);
void output_deinit(struct output *output);

void output_add(struct output *output, struct stream *stream, const struct record *record);

/* Writes the maps first, so that what is on disk never refers to what is not. What cannot be
 * written is counted as lost. */
void output_flush(struct output *output, struct stream *stream);

/* The descriptor of the file that board.h describes, or a negative errno. */
int output_board(struct output *output);

/* Records each kind of problem once. */
void output_problem(struct output *output, enum problem problem, const char *explanation);
