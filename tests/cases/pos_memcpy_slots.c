// expect: false-sharing mailboxes text
// Each thread copies short strings into its own mailbox and back, inside libc's memcpy.
#include "case.h"

static alignas(64) struct mailbox { OWN_LINE char text[24]; } mailboxes[2];
static volatile size_t length = 16;

static void *deliver(void *id) {
    char own[32] = "a short message";
    for (long i = 0; i < 50000000; i++) {
        memcpy(mailboxes[(long)id].text, own, length);
        memcpy(own, mailboxes[(long)id].text, length);
    }
    return NULL;
}

int main(void) {
    return run_two(deliver, deliver);
}
