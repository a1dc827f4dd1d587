#include "agent/watch/board.h"

#include <unistd.h>

static uint64_t checksum_of(const struct notice *notice) {
    return hash_text(1, (const char *)notice, offsetof(struct notice, checksum));
}

bool board_read(struct output *output, struct notice *notice) {
    return pread(output_board(output), notice, sizeof *notice, 0) == sizeof *notice &&
           notice->checksum == checksum_of(notice);
}

bool board_post(struct output *output, struct notice notice) {
    notice.checksum = checksum_of(&notice);
    return pwrite(output_board(output), &notice, sizeof notice, 0) == sizeof notice;
}
