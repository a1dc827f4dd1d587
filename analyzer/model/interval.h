#pragma once

#include "common/sharing/thresholds.h"

#include <math.h>

struct interval {
    double low, high;
};

/* Wilson's interval for the share that `part` of `all` random samples stand for. */
static inline struct interval interval_of_share(double part, double all) {
    if (all <= 0)
        return (struct interval){0, 1};
    double z = INTERVAL_WIDTH, share = MIN(part / all, 1), scale = 1 + z * z / all;
    double middle = share + z * z / (2 * all);
    double half = z * sqrt(share * (1 - share) / all + z * z / (4 * all * all));
    return (struct interval){MAX((middle - half) / scale, 0), MIN((middle + half) / scale, 1)};
}
