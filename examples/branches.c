/* For `linesman branches`: main loops over f1, which calls f2 twice. */
#include <stdio.h>

static volatile long a = 10000, b = 100000, c;

__attribute__((noinline)) static void f2(void) {
    c = a / b;
}

__attribute__((noinline)) static void f1(void) {
    f2();
    f2();
    c++;
}

int main(void) {
    for (long i = 0; i < 200000000; i++)
        f1();
    printf("%ld\n", c);
    return 0;
}
