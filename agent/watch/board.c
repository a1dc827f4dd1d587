#include "agent/watch/board.h"

#include <unistd.h>

static uint64_t checksum_of(const struct notice *notice) {
    const uint64_t fields[] = {notice->time, notice->device, notice->inode,  notice->offset,
                               notice->kind, notice->words,  notice->written};
    uint64_t hash = 1;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        hash = hash_combine(hash, fields[i]);
    return hash;
}

bool board_read(struct output *output, struct notice *notice) {
    return pread(output_board(output), notice, sizeof *notice, 0) == sizeof *notice &&
           notice->checksum == checksum_of(notice);
}

bool board_post(struct output *output, struct notice notice) {
    notice.checksum = checksum_of(&notice);
    return pwrite(output_board(output), &notice, sizeof notice, 0) == sizeof notice;
}
