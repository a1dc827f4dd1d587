// dlopen/dlclose, C++ exceptions and dl_iterate_phdr running at once must not deadlock or crash.
#include "host.h"
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>
#include <string>
#include <thread>

static const char LIBRARY[] = "libresolv.so.2"; // ships with glibc; nothing here links it

static bool load_and_unload() {
    void *handle = dlopen(LIBRARY, RTLD_NOW);
    return handle && dlsym(handle, "inet_net_pton") && dlclose(handle) == 0;
}

static bool throw_and_catch() {
    try {
        throw std::runtime_error(std::string(100, 'x'));
    } catch (const std::exception &error) {
        return strlen(error.what()) == 100;
    }
}

static bool list_modules() {
    std::string names;
    dl_iterate_phdr(
        [](dl_phdr_info *info, size_t, void *out) {
            static_cast<std::string *>(out)->append(info->dlpi_name);
            return 0;
        },
        &names);
    return names.find("libc.so") != std::string::npos;
}

static void repeat(bool (*step)(), int *failures) {
    for (long end = cpu_us() + BURN_MS * 1000; cpu_us() < end;)
        *failures += !step();
}

int main() {
    int failures[3] = {};
    std::thread loader(repeat, load_and_unload, &failures[0]);
    std::thread thrower(repeat, throw_and_catch, &failures[1]);
    repeat(list_modules, &failures[2]);
    loader.join();
    thrower.join();
    printf("failures %d %d %d\n", failures[0], failures[1], failures[2]);
    printf("library really unloaded %d\n", dlopen(LIBRARY, RTLD_NOW | RTLD_NOLOAD) == nullptr);
    return 0;
}
