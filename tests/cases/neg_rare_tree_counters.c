// expect: cheap
// flags: -fno-math-errno -lm
// Per-thread counters share a line, but each is updated once for a tree walk of about a
// microsecond. -DFIXED gains next to nothing.
#include "case.h"

#include <math.h>
#include <omp.h>

enum { NODES = 4096, PARTICLES = 2400000 };
static double centre[NODES];
static alignas(64) struct { OWN_LINE long interactions; } totals[2];

__attribute__((noinline)) static int walk(double x, double *force) {
    int visited = 0;
    for (int node = 0; node < NODES; visited++) {
        double distance = fabs(x - centre[node]) + 1e-3;
        *force += 1 / (distance * sqrt(distance));
        node += distance < 0.2 ? 20 : 80;
    }
    return visited;
}

int main(void) {
    double total = 0;
    for (int i = 0; i < NODES; i++)
        centre[i] = (double)i / NODES;
#pragma omp parallel for num_threads(2) reduction(+ : total)
    for (int i = 0; i < PARTICLES; i++) {
        double force = 0;
        totals[omp_get_thread_num()].interactions += walk(i % 1000 / 1000.0, &force);
        total += force;
    }
    printf("%ld interactions, %g\n", totals[0].interactions + totals[1].interactions, total);
    return 0;
}
