/* The executable and its libraries, under ids that never change meaning. */
#pragma once

#include "agent/unwind/frame_rule.h"

#include <stdatomic.h>

#define MOST_MODULES 4096
#define BUILD_ID_MAX_SIZE 32

struct module {
    uint64_t start, end, bias, eh_frame_header;
    uint64_t writable_start; /* of its first writable segment, or UINT64_MAX */
    const char *path;
    uint8_t build_id[BUILD_ID_MAX_SIZE], build_id_size;
    bool permanent; /* loaded at start-up, so never unloaded */
    atomic_bool loaded;
};

/* A host thread asks only about code on its own stack, which cannot be unloaded meanwhile. */
enum asker { ASKER_HOST, ASKER_COLLECTOR };

/* Counts unloads. Whatever is remembered by code address is stale when it changes. */
extern atomic_uint modules_generation;
extern _Atomic uint64_t modules_last_unload;
/* Some module found no room in the table. */
extern atomic_bool modules_overflowed;

bool modules_init(const char *executable);

/* What the modules loaded at start-up need in each thread. */
size_t modules_thread_local_size(void);

/* The id of the module that holds an address, or 0. Never takes the dynamic loader's lock. */
unsigned module_at(uint64_t address, enum asker asker);
const struct module *module_get(unsigned id);
unsigned modules_count(void);
bool module_is_agent(unsigned id);

/* Whether no thread can write what an instruction reads. The vDSO only reads the kernel's data. */
bool modules_is_constant(uint64_t instruction, uint64_t address);

uint64_t module_location(unsigned id, uint64_t address);

/* These fail if another thread keeps the unwinder for too long. */
bool module_frame_rule(uint64_t pc, enum asker asker, struct frame_rule *rule);
bool module_function(uint64_t pc, uint64_t *start, uint64_t *end);
bool modules_unwinder_is_stuck(void);

/* Returns true if some module has gone. */
bool modules_notice_unloads(void);

/* Brackets a fork, so that the child gets the table and the unwinder in one piece. */
bool modules_freeze(void);
void modules_thaw(void);
