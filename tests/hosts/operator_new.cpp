// Aligned, sized and nothrow new/delete, new_handler and bad_alloc must behave as libstdc++'s do.
#include "host.h"
#include <new>
#include <vector>

struct alignas(256) Wide {
    char bytes[300];
};

static volatile size_t huge = SIZE_MAX / 4;
static int handler_calls;

static void give_up_on_third_call() {
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

template <typename Allocate> static bool throws_bad_alloc(Allocate allocate) {
    try {
        keep(allocate());
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

static void *work(void *arg) {
    thread_local std::vector<int> freed_at_thread_exit(1000);
    for (int i = 0; i < BURN_MS; i++) {
        Wide *one = new Wide, *many = new Wide[3];
        CHECK((uintptr_t(keep(one)) | uintptr_t(keep(many))) % alignof(Wide) == 0);
        delete one;
        delete[] many;
        operator delete(keep(operator new(i)), size_t(i));
        operator delete[](keep(operator new[](i, std::nothrow)), std::nothrow);
        freed_at_thread_exit.push_back(i);
        burn_ms(1);
    }
    return arg;
}

int main() {
    const std::align_val_t wide{256};
    run_pair(work);
    printf("new throws %d\n", throws_bad_alloc([] { return operator new(huge); }));
    printf("aligned new throws %d\n", throws_bad_alloc([&] { return operator new[](huge, wide); }));
    printf("nothrow gives null %d\n", keep(operator new(huge, std::nothrow)) == nullptr);
    printf("aligned nothrow gives null %d\n",
           keep(operator new(huge, wide, std::nothrow)) == nullptr);
    std::set_new_handler(give_up_on_third_call);
    CHECK(throws_bad_alloc([] { return operator new(huge); }));
    printf("new_handler calls %d\n", handler_calls);
    return 0;
}
