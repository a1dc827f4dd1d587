#pragma once

/* Finds the next operator new and delete, and withdraws the agent's own if they are not needed. */
void operator_new_init(void);
