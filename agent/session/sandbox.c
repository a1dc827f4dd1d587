#include "agent/session/sandbox.h"

#include "agent/base/pages.h"
#include "common/arch/arch.h"
#include "common/perf/calls.h"

#include <linux/seccomp.h>
#include <string.h>

/* What the accumulator may hold on reaching an instruction; 0 if that is never reached. */
enum { HOLDS_CALL = 1, HOLDS_ARCH = 2, HOLDS_ANYTHING = 4 };

struct analysis {
    struct sock_filter code[BPF_MAXINSNS];
    uint8_t holds[BPF_MAXINSNS];
    unsigned length;
};

static void reach(struct analysis *analysis, uint64_t at, uint8_t holds) {
    if (at < analysis->length)
        analysis->holds[at] |= holds;
}

static bool is_harmless(const struct sock_filter *step) {
    uint32_t action = step->k & SECCOMP_RET_ACTION_FULL;
    return BPF_RVAL(step->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_ERRNO ||
            action == SECCOMP_RET_LOG);
}

static void follow_branch(struct analysis *analysis, unsigned at, uint8_t holds, uint32_t value) {
    const struct sock_filter *step = &analysis->code[at];
    bool known = holds != HOLDS_ANYTHING && BPF_SRC(step->code) == BPF_K;
    bool taken = BPF_OP(step->code) == BPF_JEQ   ? value == step->k
                 : BPF_OP(step->code) == BPF_JGT ? value > step->k
                 : BPF_OP(step->code) == BPF_JGE ? value >= step->k
                                                 : (value & step->k) != 0;
    if (!(analysis->holds[at] & holds))
        return;
    if (!known || taken)
        reach(analysis, at + 1 + step->jt, holds);
    if (!known || !taken)
        reach(analysis, at + 1 + step->jf, holds);
}

/* Jumps only go forwards, so one pass follows every path, whatever the call's arguments. */
static bool may_kill_for(struct analysis *analysis, uint32_t call) {
    memset(analysis->holds, 0, sizeof analysis->holds);
    reach(analysis, 0, HOLDS_ANYTHING);
    for (unsigned at = 0; at < analysis->length; at++) {
        const struct sock_filter *step = &analysis->code[at];
        bool loads = step->code == (BPF_LD | BPF_W | BPF_ABS);
        if (!analysis->holds[at])
            continue;
        if (BPF_CLASS(step->code) == BPF_RET) {
            if (!is_harmless(step))
                return true;
        } else if (step->code == (BPF_JMP | BPF_JA)) {
            reach(analysis, (uint64_t)at + 1 + step->k, analysis->holds[at]);
        } else if (BPF_CLASS(step->code) == BPF_JMP) {
            follow_branch(analysis, at, HOLDS_CALL, call);
            follow_branch(analysis, at, HOLDS_ARCH, ARCH_AUDIT);
            follow_branch(analysis, at, HOLDS_ANYTHING, 0);
        } else {
            reach(analysis, at + 1,
                  loads && step->k == offsetof(struct seccomp_data, nr)     ? HOLDS_CALL
                  : loads && step->k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCH
                                                                            : HOLDS_ANYTHING);
        }
    }
    return false;
}

unsigned filter_fatal_groups(const struct sock_fprog *program) {
    /* Libraries pass NULL to learn what the kernel supports. */
    if (!program)
        return 0;
    struct sock_fprog copy;
    struct analysis *analysis = pages_map(sizeof *analysis);
    bool readable = analysis && host_read((uint64_t)program, &copy, sizeof copy) == sizeof copy;
    if (readable) {
        analysis->length = MIN(copy.len, BPF_MAXINSNS);
        size_t size = analysis->length * sizeof *copy.filter;
        readable = host_read((uint64_t)copy.filter, analysis->code, size) == size;
    }
    unsigned fatal = readable ? 0 : CALLS_ALL;
    for (const struct call *call = AGENT_CALLS; readable && call->name; call++) {
        if (!(fatal & call->group) && may_kill_for(analysis, call->number))
            fatal |= call->group;
    }
    pages_unmap(analysis, sizeof *analysis);
    return fatal;
}
