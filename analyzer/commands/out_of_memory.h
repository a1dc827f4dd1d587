/* Ends linesman with a message and EXIT_ERROR when memory runs out, wherever that happens.
 *
 * GLib would abort, and json-c, libdw, zstd and zlib each fail in a way of their own that passes
 * for damaged input or missing debug information. They all allocate with libc's functions, so the
 * executable defines those, and they never return a failure. It leaves by quick_exit(), whose
 * handlers can put the terminal right. */
#pragma once

/* Call it first. It sees to the stack, whose growth would otherwise fail with SIGSEGV. */
void end_on_lack_of_memory(void);
