// expect: false-sharing codec_stats encoded decoded
// needs: library
// The data and the code are a shared library's, and the access is two inlined calls deep.
#include "case.h"

void *encode_all(void *unused);
void *decode_all(void *unused);

#ifdef LIBRARY
static struct {
    alignas(64) atomic_long encoded;
    OWN_LINE atomic_long decoded;
} codec_stats;

static inline void bump(atomic_long *counter) {
    ++*counter;
}

static inline void note_frame(int decoding) {
    bump(decoding ? &codec_stats.decoded : &codec_stats.encoded);
}

void *encode_all(void *unused) {
    for (long i = 0; i < 45000000; i++)
        note_frame(0);
    return unused;
}

void *decode_all(void *unused) {
    for (long i = 0; i < 45000000; i++)
        note_frame(1);
    return unused;
}
#else
int main(void) {
    return run_two(encode_all, decode_all);
}
#endif
