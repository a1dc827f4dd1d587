/* Where an instruction cannot hold a global's address, one takes its page and later ones add the
 * rest. The parts mean nothing alone: the page, or a sum on the way, lies in some other variable.
 */
#pragma once

#include "common/code/function.h"

/* The value that a register has before `pc`, if every way there makes the same from a page. */
bool page_address_in(const struct function *function, uint64_t pc, uint8_t number, uint64_t *value);
