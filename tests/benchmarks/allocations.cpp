// allocations loop|containers|threads: the worst cases for the agent's hooks.
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

static void loop() {
    for (long i = 0; i < 100000000; i++) {
        void *volatile block = malloc(24 + i % 64);
        free(block);
    }
}

static void containers() {
    for (int round = 0; round < 60; round++) {
        std::map<std::string, std::vector<int>> index;
        for (int i = 0; i < 50000; i++)
            index["a rather long key number " + std::to_string(i * 7919 % 50000)].push_back(i);
    }
}

static void threads() {
    for (int i = 0; i < 10000; i++)
        std::thread([] {}).join();
}

int main(int argc, char **argv) {
    std::string name = argc > 1 ? argv[1] : "";
    auto work = name == "loop" ? loop : name == "containers" ? containers : threads;
    std::thread other(work);
    work();
    other.join();
}
