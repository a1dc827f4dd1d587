/* Builds a profile from a recording's records, whose ids and values may be anything. */
#pragma once

#include "analyzer/model/profile.h"

/* The most memory that a profile may take. */
#define PROFILE_MEMORY_LIMIT (4096 * MIB)

struct builder;

struct builder *builder_new(struct profile *profile, struct sink sink, uint64_t memory_limit);
/* Frees the builder. */
void builder_finish(struct builder *builder);

/* The process that records are taken to belong to. NULL is the one that the next record names. */
struct scope;
struct scope *builder_scope(const struct builder *builder);
void builder_set_scope(struct builder *builder, struct scope *scope);

/* A record_visitor. Returns false once the memory limit is passed. */
bool builder_add(void *builder, uint64_t thread, const struct record *record);
bool builder_is_full(const struct builder *builder);
/* Counts memory that is used on the profile's behalf. */
void builder_charge(struct builder *builder, uint64_t size);
