/* The programs that are simulated, each with parameters drawn at random. */
#pragma once

#include "tests/simulator/program.h"

struct recipe {
    GRand *random; /* the same draws must give a program and its padded twin */
    unsigned cpus, threads;
    bool padded;
};

struct scenario {
    const char *name;
    struct program *(*build)(struct recipe recipe);
    bool has_bug, padded;
};

extern const struct scenario scenarios[];
extern const unsigned scenario_count;

/* Returns NULL if there is none. */
const struct scenario *scenario_find(const char *name);
