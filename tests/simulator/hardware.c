#include "tests/simulator/hardware.h"

#include "linesman/basics.h"
#include "tests/simulator/random.h"

#define SLOWEST_TRAP (25.0 * MICROSECOND)

struct hardware hardware_draw(GRand *random, unsigned cpus) {
    struct hardware hardware = {.cpus = cpus};
    hardware.hogs = random_chance(random, 0.25) ? random_between(random, 1, (cpus + 1) / 2) : 0;
    hardware.slice = g_rand_double_range(random, 1, 4) * MILLISECOND;
    hardware.switch_time = random_scale(random, 2, 12) * MICROSECOND;
    hardware.wake_time = random_scale(random, 5, 50) * MICROSECOND;
    hardware.transfer_time = random_scale(random, 40, 200);
    hardware.call_time = random_scale(random, 5, 60) * MICROSECOND;
    hardware.stamp_part = g_rand_double_range(random, 0.3, 0.7);
    double spread = g_rand_double_range(random, 1, 1.5);
    double fastest = random_scale(random, MICROSECOND, SLOWEST_TRAP / spread);
    for (unsigned cpu = 0; cpu < cpus; cpu++)
        hardware.trap_times[cpu] = random_chance(random, 0.5) ? fastest : fastest * spread;
    /* Both are dear where a hypervisor has to step in. */
    hardware.sample_time = 2 * MICROSECOND + fastest * g_rand_double_range(random, 1, 2);
    return hardware;
}
