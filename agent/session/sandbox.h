/* Reads a seccomp filter before the host installs it. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/* Whether the filter might answer one of the agent's system calls with death or a signal. One that
 * merely returns errors is harmless. `program` is a host pointer, and may be bad. */
bool filter_may_kill_agent(const struct sock_fprog *program);
