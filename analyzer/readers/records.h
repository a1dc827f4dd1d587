/* Builds a profile from a recording's records, whose ids and values may be anything. */
#pragma once

#include "analyzer/model/profile.h"

/* The most memory that a profile may take. */
#define PROFILE_MEMORY_LIMIT (4096 * MIB)

struct builder;

struct builder *builder_new(struct profile *profile, uint64_t memory_limit);
/* Merges the streams by time, and frees the builder. */
void builder_finish(struct builder *builder);

/* The records that follow are those of another process directory. */
void builder_next_directory(struct builder *builder);

/* A record_visitor. Returns false once the memory limit is passed. */
bool builder_add(void *builder, uint64_t thread, const struct record *record);
bool builder_is_full(const struct builder *builder);
