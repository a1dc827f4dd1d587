/* Opening a file on one of the host's threads would take a descriptor number that its other threads
 * may be counting on, or be about to close. */
#pragma once

/* Runs `task` on a short-lived thread that has a descriptor table of its own, with only the host's
 * first three in it. The caller sleeps meanwhile and lends its thread-local data, so to the task it
 * is a plain call, as it really is if no thread can be made. Call it in an interlude. */
void run_aside(void (*task)(void *), void *argument);
