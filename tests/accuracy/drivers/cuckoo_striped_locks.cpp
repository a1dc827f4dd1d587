// Two workers add up the traffic of their own connections in one small hash map.
#include <libcuckoo/cuckoohash_map.hh>

#include <random>
#include <thread>

constexpr int WORKERS = 2;
constexpr int CONNECTIONS = 16;
constexpr long PACKETS = 40'000'000;

struct Traffic {
    long packets_of_size[16] = {};
};
using Table = libcuckoo::cuckoohash_map<unsigned, Traffic>;

static void account(Table &table, int worker) {
    std::minstd_rand chance(worker + 1);
    unsigned connections[CONNECTIONS];
    for (unsigned &connection : connections)
        table.insert(connection = chance() / WORKERS * WORKERS + worker);
    for (long packet = 0; packet < PACKETS; packet++) {
        size_t size = chance() % 16;
        table.update_fn(connections[packet % CONNECTIONS],
                        [&](Traffic &traffic) { traffic.packets_of_size[size]++; });
    }
}

int main() {
    Table table(1024);
    std::thread first([&] { account(table, 0); });
    std::thread second([&] { account(table, 1); });
    first.join();
    second.join();

    long counted = 0;
    for (const auto &[connection, traffic] : table.lock_table())
        for (long packets : traffic.packets_of_size)
            counted += packets;
    return counted != WORKERS * PACKETS;
}
