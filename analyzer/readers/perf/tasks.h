/* Follows the processes and threads of a perf.data, and what they have mapped. */
#pragma once

#include "analyzer/readers/perf/header.h"

struct tasks;
struct task;

/* See modules.h for `recorded`. */
struct tasks *tasks_new(const struct perf_header *header, uint64_t recorded);
void tasks_free(struct tasks *tasks);

/* Takes the records of mappings, names and forks, in order of time, and ignores others. */
void tasks_update(struct tasks *tasks, const struct perf_record *record);

struct task *tasks_find(struct tasks *tasks, uint32_t pid, uint32_t tid);
/* It enters the profile when it is first asked for. */
const struct thread *task_thread(struct tasks *tasks, struct task *task);

/* These set `*unmapped` if the address lies in no known mapping, and else leave it. */
uint64_t task_location(struct tasks *tasks, struct task *task, uint64_t address, bool *unmapped);
const struct object *task_object(struct tasks *tasks, struct task *task, uint64_t address,
                                 bool in_kernel, bool *unmapped);
