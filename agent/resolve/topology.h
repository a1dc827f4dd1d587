/* Describes each CPU in the recording when a sample first comes from it. */
#pragma once

#include "agent/process/output.h"

struct topology {
    uint8_t described[(NO_CPU + 1) / CHAR_BIT];
};

void topology_note_cpu(struct topology *topology, struct output *output, uint16_t cpu);
