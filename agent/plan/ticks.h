/* How long the collector sleeps. The simulator follows these too. */
#pragma once

#include "linesman/basics.h"

#define SHORTEST_TICK (5 * MILLISECOND)
#define BUSY_TICK (20 * MILLISECOND)
#define CALM_TICK (50 * MILLISECOND)
/* For a round that waits for its threads to be ready at once. */
#define RETRY_TIME (700 * MICROSECOND)
#define MOST_START_TRIES 12
