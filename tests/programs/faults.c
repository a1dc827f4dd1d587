/* faults THREADS PAGES: main, and then each thread, touches that many fresh pages and takes 50
 * naps. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t pages;

static void *touch_pages(void *unused) {
    size_t page_size = (size_t)getpagesize(), size = pages * page_size;
    volatile char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        exit(1);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page_size) {
        for (int i = 0; i < 8000; i++)
            memory[at] = (char)i; /* a read would fault once more, for the zero page */
    }
    for (int i = 0; i < 50; i++)
        usleep(200);
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[8];
    size_t count = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (argc != 3 || count > 8)
        return 2;
    pages = strtoul(argv[2], NULL, 10);
    touch_pages(NULL);
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, touch_pages, NULL);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
