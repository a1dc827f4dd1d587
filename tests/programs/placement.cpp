/* Prints whether each way to allocate gives a block its lines to itself, and checks the contents.
 */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static bool all_isolated = true;

template <typename Allocate, typename Free> static void examine(Allocate allocate, Free release) {
    void *blocks[8];
    for (void *&block : blocks) {
        block = allocate();
        all_isolated &= (uintptr_t)block % 64 == 0 && malloc_usable_size(block) >= 64;
    }
    for (void *block : blocks)
        release(block);
}

static void *grown() {
    char *text = strdup("kept");
    char *longer = (char *)realloc(text, 24);
    if (!longer || strcmp(longer, "kept") != 0)
        abort();
    return longer;
}

static void *cleared() {
    long *words = (long *)calloc(2, sizeof(long));
    if (!words || words[0] || words[1])
        abort();
    memset(words, 1, 2 * sizeof(long));
    return words;
}

static void *aligned() {
    void *block;
    if (posix_memalign(&block, 3, 16) == 0)
        abort();
    return posix_memalign(&block, 16, 16) == 0 ? block : nullptr;
}

static void examine_all() {
    examine([] { return malloc(8); }, free);
    examine(cleared, free);
    examine(cleared, free);
    examine(grown, free);
    examine(aligned, free);
    examine([] { return aligned_alloc(16, 16); }, free);
    examine([] { return new long; }, [](void *block) { delete (long *)block; });
    examine([] { return new int[3]; }, [](void *block) { delete[](int *) block; });
}

int main() {
    examine_all();
    for (int i = 0; i < 50; i++)
        std::thread(examine_all).join();
    int status = 0;
    if (fork() == 0) {
        examine_all();
        _exit(!all_isolated);
    }
    wait(&status);
    puts(all_isolated && status == 0 ? "isolated" : "packed");
    return 0;
}
