/* Prints what the decoder makes of each AArch64 instruction on stdin, for test_decoder.py. */
#include "common/arch/arch.h"

#include <inttypes.h>
#include <stdio.h>

static void print_form(const struct address_form *form) {
    printf(" %" PRId64 " %u %u %u %u", form->displacement, form->base, form->index, form->scale,
           form->index_width);
}

int main(void) {
    uint8_t code[4];
    struct instruction found;
    for (uint64_t address = 0; fread(code, sizeof code, 1, stdin) == 1; address += sizeof code) {
        if (!aarch64_architecture.decode(code, sizeof code, address, &found))
            return 1;
        printf("%d %" PRIu64 " %" PRIu32 " %u %u", found.flow, found.target, found.written,
               found.operands[0].size, found.operands[0].flags);
        print_form(&found.operands[0].address);
        printf(" %d %u", found.move.kind, found.move.destination);
        print_form(&found.move.source);
        putchar('\n');
    }
    return 0;
}
