// Spends its time at one field of many instances of one struct, and a third as much at another.
#include "../cases/case.h"

struct order {
    long id;
    struct order *next;
    atomic_long quantity;
};

struct customer {
    char name[24];
    atomic_long visits;
};

__attribute__((noinline)) static void restock(struct order *first) {
    for (struct order *order = first; order; order = order->next)
        order->quantity += 3;
}

__attribute__((noinline)) static void greet(struct customer *customers, long count) {
    for (long i = 0; i < count; i++)
        customers[i * 7 % count].visits++;
}

int main(void) {
    static struct order orders[300];
    static struct customer customers[100];
    struct order *volatile first = orders;
    struct customer *volatile everyone = customers;
    for (int i = 0; i + 1 < 300; i++)
        orders[i].next = &orders[i + 1];
    for (int round = 0; round < 200000; round++) {
        restock(first);
        greet(everyone, 100);
    }
    return 0;
}
