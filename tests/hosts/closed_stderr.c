// A file that takes stderr's number must not get the closing line.
#include "host.h"

int main(void) {
    run_pair(burner);
    CHECK(dup2(STDOUT_FILENO, STDERR_FILENO) == STDERR_FILENO);
    puts("only this");
    return 0;
}
