/* The distributions that the simulator draws from. GRand gives the same numbers everywhere. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>

static inline bool random_chance(GRand *random, double probability) {
    return g_rand_double(random) < probability;
}

/* Both ends are included. */
static inline unsigned random_between(GRand *random, unsigned least, unsigned most) {
    return (unsigned)g_rand_int_range(random, (gint32)least, (gint32)most + 1);
}

/* Each order of magnitude is as likely as the next. */
static inline double random_scale(GRand *random, double least, double most) {
    return least * pow(most / least, g_rand_double(random));
}

static inline double random_jitter(GRand *random, double value, double part) {
    return value * g_rand_double_range(random, 1 - part, 1 + part);
}

static inline double random_exponential(GRand *random, double mean) {
    return -mean * log(1 - g_rand_double(random));
}

/* The failures before the first success. */
static inline double random_geometric(GRand *random, double probability) {
    return probability >= 1 ? 0 : floor(random_exponential(random, -1 / log1p(-probability)));
}
