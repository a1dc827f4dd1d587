/* The `isolate` setting: "all", or a list of calls such as "server+0x1a2b, libq.so+0x44f". */
#pragma once

#include "linesman/basics.h"

bool sites_are_valid(const char *sites);
/* `module` is a file's name, and `address` the last byte of the call, as a report gives it. */
bool sites_include(const char *sites, const char *module, uint64_t address);
