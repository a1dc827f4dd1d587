/* Shared by the host programs: checks, and CPU work that gives a sampler something to see. */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BURN_MS 100
#define PAGE 4096
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define CHECK(cond) ((cond) ? (void)0 : check_failed(__LINE__, #cond))

static inline void check_failed(int line, const char *text) {
    dprintf(STDOUT_FILENO, "FAILED line %d: %s (errno %d)\n", line, text, errno);
    _exit(99);
}

/* Hides a pointer from the optimiser, which would otherwise delete malloc/free pairs. */
static inline void *keep(void *p) {
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

static inline long cpu_us(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000000 + t.tv_nsec / 1000;
}

/* Writes one word shared by all threads, so that watchpoints fire too. Async-signal-safe. */
static inline void spin_ms(int ms) {
    static long shared;
    for (long end = cpu_us() + ms * 1000L; cpu_us() < end;)
        for (int i = 0; i < 2000; i++)
            __atomic_fetch_add(&shared, 1, __ATOMIC_RELAXED);
}

static inline void churn(int blocks) {
    for (int i = 0; i < blocks; i++)
        free(keep(malloc(24 + i % 32 * 40)));
}

/* Spins and allocates; contains no cancellation point. */
static inline void burn_ms(int ms) {
    for (int i = 0; i < ms; i++) {
        churn(50);
        spin_ms(1);
    }
}

static inline void *burner(void *arg) {
    burn_ms(BURN_MS);
    return arg;
}

static inline pthread_t start(void *(*body)(void *), void *arg) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, arg) == 0);
    return thread;
}

static inline void *join(pthread_t thread) {
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

/* Runs body on a new thread and on the calling one at the same time. */
static inline void run_pair(void *(*body)(void *)) {
    pthread_t other = start(body, (void *)1);
    body(NULL);
    join(other);
}

/* The child's exit code, or 128 + the signal that killed it. */
static inline int reap(pid_t child) {
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline char *map_pages(size_t bytes, int prot) {
    void *p = mmap(NULL, bytes, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(p != MAP_FAILED);
    return (char *)p;
}

/* Writable memory with an inaccessible page on either side. */
static inline char *map_guarded(size_t bytes) {
    char *p = map_pages(bytes + 2 * PAGE, PROT_NONE) + PAGE;
    CHECK(mprotect(p, bytes, PROT_READ | PROT_WRITE) == 0);
    return p;
}

static inline int scratch_file(void) {
    int fd = memfd_create("scratch", 0);
    CHECK(fd >= 0);
    return fd;
}
