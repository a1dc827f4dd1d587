#pragma once

#include "analyzer/paths/history.h"

#include <stdio.h>

void history_write(const struct history *history, struct namer *namer, FILE *stream);
