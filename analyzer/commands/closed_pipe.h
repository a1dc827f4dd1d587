#pragma once

/* Lets a closed pipe end linesman at once and in silence, even if it was started with SIGPIPE
 * ignored. The programs that it forks still inherit what it was started with. */
void end_on_closed_pipe(void);
