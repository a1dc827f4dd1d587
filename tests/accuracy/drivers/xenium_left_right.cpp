// Two workers check requests against limits that are seldom changed, and read them without a lock.
#include <xenium/left_right.hpp>

#include <thread>

constexpr long REQUESTS = 60'000'000;
constexpr long REQUESTS_PER_UPDATE = 1'000'000;

struct Limits {
    long smallest = 0;
    long largest = 1024;
};

static long admit(xenium::left_right<Limits> &limits) {
    long admitted = 0;
    for (long request = 0; request < REQUESTS; request++) {
        if (request % REQUESTS_PER_UPDATE == 0)
            limits.update([](Limits &next) { next.largest++; });
        long size = request % 1024;
        admitted += limits.read(
            [&](const Limits &now) { return now.smallest <= size && size <= now.largest; });
    }
    return admitted;
}

int main() {
    // Aligned, so that the linker's choice of neighbours decides nothing.
    alignas(64) static xenium::left_right<Limits> limits;
    long admitted[2];
    std::thread first([&] { admitted[0] = admit(limits); });
    std::thread second([&] { admitted[1] = admit(limits); });
    first.join();
    second.join();
    return admitted[0] != REQUESTS || admitted[1] != REQUESTS;
}
