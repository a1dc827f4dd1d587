// allocations loop|containers|threads COUNT: the worst cases for the agent's hooks.
// allocations memory THREADS MEGABYTES: prints its peak memory in KiB, with that much live heap.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <map>
#include <pthread.h>
#include <string>
#include <thread>
#include <vector>

static void loop(long count) {
    for (long i = 0; i < count; i++) {
        void *volatile block = malloc(24 + i % 64);
        free(block);
    }
}

static void containers(long count) {
    for (long round = 0; round < count; round++) {
        std::map<std::string, std::vector<int>> index;
        for (int i = 0; i < 50000; i++)
            index["a rather long key number " + std::to_string(i * 7919 % 50000)].push_back(i);
    }
}

static void threads(long count) {
    for (long i = 0; i < count; i++)
        std::thread([] {}).join();
}

static double thread_seconds() {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

// Every thread runs long enough to be sampled, and none ends before the last has.
static void memory(long thread_count, long megabytes) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, thread_count);
    std::vector<std::thread> all;
    for (long i = 0; i < thread_count; i++) {
        all.emplace_back([&] {
            for (long left = (megabytes << 20) / thread_count, size = 0; left > 0; left -= size) {
                size = 16 + (size * 5 + 8) % 256;
                *static_cast<volatile char *>(malloc(size)) = 1;
            }
            while (thread_seconds() < 0.01 + 0.5 / thread_count)
                loop(10000);
            pthread_barrier_wait(&barrier);
        });
    }
    for (auto &thread : all)
        thread.join();
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != "VmHWM:")
        continue;
    status >> word;
    puts(word.c_str());
}

int main(int argc, char **argv) {
    std::string name = argc > 2 ? argv[1] : "";
    if (name == "memory" && argc > 3) {
        memory(atol(argv[2]), atol(argv[3]));
    } else if (name == "threads") {
        threads(atol(argv[2]));
    } else if (name == "loop" || name == "containers") {
        auto work = name == "loop" ? loop : containers;
        std::thread other(work, atol(argv[2]));
        work(atol(argv[2]));
        other.join();
    } else {
        return 2;
    }
}
