/* What a line's samples alone say of it. A judged line speaks only for lines of its own kind. */
#pragma once

#include "common/sharing/thresholds.h"

enum warmth { WARMTH_COLD, WARMTH_PRIVATE, WARMTH_SHARED, WARMTH_KINDS };

static inline enum warmth warmth_of(uint64_t samples, bool several_threads) {
    return samples < WARM_LINE_SAMPLES ? WARMTH_COLD
           : several_threads           ? WARMTH_SHARED
                                       : WARMTH_PRIVATE;
}
