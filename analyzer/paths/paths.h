/* Gathers the samples and hits of one access into the paths that lead to it. */
#pragma once

#include "analyzer/paths/steps.h"

enum path_evidence { EVIDENCE_INFERRED, EVIDENCE_OBSERVED, EVIDENCE_RECORDED };

struct code_path {
    enum path_evidence evidence;
    double share; /* of the access's paths */
    GArray *steps;
};

/* Takes the access's events, and returns struct code_path, the commonest first. */
GArray *paths_of(struct namer *namer, const GPtrArray *events);
