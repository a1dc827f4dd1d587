/* Reads a seccomp filter before the host installs it. */
#pragma once

#include <linux/filter.h>

/* The groups of the agent's system calls (see calls.h) that the filter might answer with death or a
 * signal. Errors are harmless. `program` is a host pointer, and may be bad. */
unsigned filter_fatal_groups(const struct sock_fprog *program);
