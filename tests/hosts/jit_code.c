// JIT code with no unwind tables, a junk frame pointer and execute-only pages may call malloc.
#include "host.h"

typedef uintptr_t (*generated)(void (*callback)(void), uintptr_t scratch);

#ifdef __aarch64__
static const uint32_t CODE[] = {
    0xa9bf7bfd, /* stp  x29, x30, [sp, #-16]! */
    0xaa0103fd, /* mov  x29, x1 */
    0x52a00082, /* mov  w2, #0x40000 */
    0x71000442, /* 1: subs w2, w2, #1 */
    0x54ffffe1, /* b.ne 1b */
    0xd63f0000, /* blr  x0 */
    0xaa1d03e0, /* mov  x0, x29 */
    0xa8c17bfd, /* ldp  x29, x30, [sp], #16 */
    0xd65f03c0, /* ret */
};
#else
static const unsigned char CODE[] = {
    0x55,                         /* push %rbp */
    0x48, 0x89, 0xf5,             /* mov  %rsi,%rbp */
    0xb9, 0x00, 0x00, 0x04, 0x00, /* mov  $0x40000,%ecx */
    0xff, 0xc9,                   /* 1: dec %ecx */
    0x75, 0xfc,                   /* jnz  1b */
    0xff, 0xd7,                   /* call *%rdi */
    0x48, 0x89, 0xe8,             /* mov  %rbp,%rax */
    0x5d,                         /* pop  %rbp */
    0xc3,                         /* ret */
};
#endif

static void allocate(void) {
    free(keep(malloc(64 * 1024)));
}

static void *run_generated(void *execute_only) {
    char *text = memcpy(map_guarded(PAGE), CODE, sizeof CODE);
    __builtin___clear_cache(text, text + sizeof CODE);
    CHECK(mprotect(text, PAGE, execute_only ? PROT_EXEC : PROT_READ | PROT_EXEC) == 0);
    uintptr_t guard = (uintptr_t)map_guarded(PAGE) + PAGE;
    const uintptr_t junk[] = {1, guard, guard - 4, guard - 8, (uintptr_t)&guard, UINTPTR_MAX};
    int wrong = 0;
    for (long end = cpu_us() + BURN_MS * 1000; cpu_us() < end;)
        for (int i = 0; i < COUNT(junk); i++)
            wrong += ((generated)text)(allocate, junk[i]) != junk[i];
    printf("wrong results %d\n", wrong);
    return NULL;
}

int main(void) {
    run_pair(run_generated);
    return 0;
}
