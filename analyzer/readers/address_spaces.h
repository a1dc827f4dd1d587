/* Follows the processes and mapped files of a perf.data, to turn addresses into locations. */
#pragma once

#include "analyzer/model/profile.h"

struct address_spaces;

/* A file without a build id is trusted only if it is no newer than `recorded`. */
struct address_spaces *address_spaces_new(struct profile *profile, uint64_t recorded);
void address_spaces_free(struct address_spaces *spaces);

/* `build_id` may be NULL. */
void address_spaces_map(struct address_spaces *spaces, uint32_t pid, uint64_t start, uint64_t size,
                        uint64_t offset, const char *path, const char *build_id);
void address_spaces_fork(struct address_spaces *spaces, uint32_t pid, uint32_t parent);

/* 0 unless exactly one file was ever mapped there. */
uint64_t address_spaces_locate(struct address_spaces *spaces, uint32_t pid, uint64_t address);
const struct thread *address_spaces_thread(struct address_spaces *spaces, uint32_t pid,
                                           uint32_t tid);
