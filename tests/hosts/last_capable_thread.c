// A capability is gone from the process once the last thread that had it has ended.
#include "capabilities.h"

int main(void) {
    outlive_last_capable_thread();
    CHECK(count_threads_with(CAP_TO_MASK(CAP_NET_RAW)) == 0);
    run_pair(burner);
    CHECK(count_threads_with(CAP_TO_MASK(CAP_NET_RAW)) == 0);
    puts("ok");
    return 0;
}
