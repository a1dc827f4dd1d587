/* A gate's result as SARIF 2.1.0, for code scanning services. */
#pragma once

#include "analyzer/compare/gate.h"

#include <stdio.h>

void gate_write_sarif(const struct gate *gate, FILE *stream);
