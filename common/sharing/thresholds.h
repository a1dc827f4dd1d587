/* The thresholds that decide a verdict. docs/verdicts.md says how they are used.
 *
 * Each gives its origin: "derived" follows from an argument, "measured" was read off a 2-vCPU Zen 5
 * guest, and "policy" is a choice of what to call significant. Times are in nanoseconds, shares run
 * from 0 to 1, and a trap is the time for which one watchpoint hit holds its thread. */
#pragma once

#include "linesman/basics.h"

/* How often a thread uses a line. */

/* Stands for every gap between accesses that is too short to measure. Policy. */
#define SHORTEST_GAP 20.0
/* Shorter gaps are lost in the traps' jitter. In traps, with and without a trap that was timed in
 * the same thread and round, and in nanoseconds at best. Measured. */
#define TIMED_TRAP_JITTER 0.08
#define TRAP_JITTER 0.25
#define LEAST_JITTER 300.0
/* How much slower one core's traps can be than those that the collector timed. Measured: 1.5. */
#define SLOWEST_TRAP_RATIO 1.6
/* The breakpoint that times a trap lasts for this many hits, and can slow the code around it. */
#define TRAP_TIMINGS 3
/* The gap before a watchpoint's last hit is no measure, so it takes this many for a rate. Derived.
 */
#define LEAST_RATE_HITS 3
/* A longer gap is the program's own, and not an interrupt or the arming of a watchpoint. Measured:
 * those take up to 90 us. */
#define LONGEST_INTERRUPTION (100.0 * MICROSECOND)

/* Who owns which bytes. */

/* A thread that uses its own bytes this many times as often as another's is that one's neighbour,
 * and not its partner. Policy. */
#define RARE_LOOK 4.0
/* A use counts as evidence of overlap only with this share of its thread's accesses. Derived from
 * RARE_LOOK. */
#define LEAST_MAJOR_USE (1 / RARE_LOOK)
/* With less of its rivals' traffic on other bytes, an access is all true sharing. Policy. */
#define LEAST_FALSE_PART (1.0 / 3)
/* A thread's false sharing is dropped beside this much more true sharing on the same line, which
 * would move anyway. Policy. */
#define OVERSHADOWED 4.0
/* Accesses a second. An exchange that is rarer may be a set-up, and no lock. Policy. */
#define LEAST_LOCKING_RATE 2e3

/* Whether threads use a line at once, or take turns. */

/* Clock samples this many periods apart can be of threads that ran together. Policy. */
#define COMPANY_PERIODS 4
/* Likewise for hardware samples, which come at no fixed times, and for threads that share a CPU. */
#define COMPANY_TIME (10 * MILLISECOND)
/* In traps. Threads that take turns hit at least one trap apart, and this allows for a trap that
 * was timed twice too long. Derived. */
#define SIMULTANEOUS_TRAPS 0.35
/* In traps. Hits that are further apart do not change the order of the accesses. Policy. */
#define SPARSE_TRAPS 3.0
/* How many of its usual gaps a thread may run across a preemption, where its hits come steadily
 * and where they are sparse and random. Derived: nine in ten random gaps that span one are shorter.
 */
#define STEADY_GAP_RATIO 1.5
#define RANDOM_GAP_RATIO 4.0
/* A switch out and in again, as the thread's own clock sees it. Measured: 10 to 40 us. */
#define SWITCH_TIME (40.0 * MICROSECOND)
/* One overlap can be a stray access, or a preemption just as a turn ends. Policy. */
#define LEAST_OVERLAPS 2
/* Threads take turns if this many rounds, with this many tests among them, show both and no
 * overlap. Threads that overlap half of the time pass one time in 64. Policy. */
#define LEAST_TRIALS 6
#define LEAST_TESTS 2
/* Sparse hits count if they alternate this often in a round, in runs of no more than this. Policy.
 */
#define LEAST_ALTERNATIONS 4
#define MOST_HITS_IN_A_ROW 8
/* Of a pipeline, for the data that its stages pass on to be noticed among their own. Policy. */
#define MOST_STAGES 16
/* A thread is short of CPUs if it waits for one this long for each unit that it runs. Policy. */
#define SHORT_OF_CPUS 0.25
/* The share of clock samples that have another CPU's sample close by on the same line. Two threads
 * that take turns reach at most a half times a half. Derived, with a margin. */
#define LEAST_MEETING_SHARE 0.3
/* The later of the two must have been on its CPU for this part of the time since its last sample.
 * Two threads that sleep between turns cannot both reach more than a half. Derived, with a margin.
 */
#define LEAST_UNBROKEN 0.75

/* What it costs. */

/* The most that fetching a line from another core takes. Measured: 30 to 120 ns in one socket. */
#define TRANSFER_TIME 200.0
/* How many times an ordinary access a contended one takes. Measured: 3 to 20. */
#define TRANSFER_WEIGHT 10.0
/* Accesses a second, of a thread and of its rivals. From there, transfers would cost the thread a
 * significant share, even if the accesses are too quick to be sampled now. Derived. */
#define FREQUENT_RATE (THREAD_SHARE_RATIO * DEFAULT_LEAST_SHARE * SECOND / TRANSFER_TIME)
/* The part of the time in which they must have waited for a CPU, for that to count. Policy. */
#define LEAST_WAITING 0.4
/* An expected loss is given from this part of the estimate to that multiple of it, which spans the
 * weights that were measured. */
#define EXPECTED_LOW 0.2
#define EXPECTED_HIGH 2.0
/* The rounds around a sample that speak for it. Policy. */
#define NEAREST_ROUNDS 4
/* A processor goes on working while a plain update waits. That hides as much of the wait as this
 * part of the thread's other work. Measured: waits of up to 17% can cost nothing, and those of 30%
 * and more cost most of their time. */
#define HIDING_WORK 0.2
/* The part of such a wait that always counts, so that one of 5% reaches the default budget.
 * Derived. */
#define LEAST_UNHIDDEN 0.2

/* Coverage. */

/* The CPU time for which a thread must be watched to show that it stays away. A rarer visitor
 * costs under a thousandth. Derived from TRANSFER_TIME. */
#define LEAST_EXPOSURE (500 * MICROSECOND)
/* A thread with less CPU time, beside that of a line's user, cannot slow it much. Policy. */
#define LEAST_RIVAL_TIME 0.1
/* A thread counts as alone if all the others of its process have less of its time. Derived from
 * MOST_UNJUDGED_SHARE. */
#define MOST_IDLE_COMPANY (MOST_UNJUDGED_SHARE / 2)
/* A thread stands for another if it spends this share in the other's main function. Policy. */
#define LEAST_ROLE_SHARE 0.05
/* The most time outside their main functions, for threads to have no store that is unseen. Policy.
 */
#define MOST_HIDING_SHARE 0.02
/* Of one thread alone, for a line to count as private, and of several, to count as shared. With
 * fewer it is cold. Policy. */
#define WARM_LINE_SAMPLES 6
/* Threads that are sampled within this many bytes of a line are its likeliest other users. Policy.
 */
#define REGION_SIZE (64 * KIB)
/* A warm line with more sampled time, over a longer span, could have been watched. Policy. */
#define LONGEST_SHORT_LIFE (30 * MILLISECOND)
/* The judged lines that it takes to speak for a site's other lines. Policy. */
#define LEAST_POOLED_LINES 2
/* They speak for a line with up to this many samples more than twice their own. Policy. */
#define NOISE_SAMPLES 3
/* Pairs of samples on different offsets, for a site to look like false sharing. Policy. */
#define LEAST_SPLITS 3
/* Of a thread at a site, for the bytes that it uses there to be known. Policy. */
#define LEAST_SITE_SAMPLES 10

/* Hardware samples alone. */

/* Of one thread on one line, for its bytes to be known. Policy. */
#define LEAST_MEMORY_SAMPLES 3
/* The most of a thread's use that may be unseen, going by the bytes sampled only once. Policy. */
#define MOST_UNSEEN 0.25
/* Of two threads' samples, and as a part of what a random mix would have. Policy. */
#define LEAST_SAMPLE_ALTERNATIONS 3
#define LEAST_MIXING 0.25
/* Of a line's latency, in loads from another cache. Threads that take turns have less. Policy. */
#define LEAST_FAR_SHARE 0.02
/* How often a line's next sample is another thread's on the same bytes, if the sharing is false,
 * beside how often it would be by chance. Policy. */
#define SELDOM 0.125
/* A thread's samples come in bursts, so two in a row are never a great surprise. Policy. */
#define MOST_CHANCE 0.95
/* Keeps one busy line from speaking for all that the same instruction touches. Policy. */
#define MOST_POOLED 4.0
/* The chance that any line of a profile looks falsely shared by luck. Policy. */
#define FALSE_ALARM_RATE 0.01

/* Significance. All are policy. */

/* A finding needs this many samples, and this share of its processes' time or of one thread's. */
#define LEAST_FINDING_SAMPLES 5
#define DEFAULT_LEAST_SHARE 0.01
#define THREAD_SHARE_RATIO 10 /* a thread's threshold and budget, over the process's */
/* By how much chance can shrink a small finding. So one with fewer samples than this may be missed.
 */
#define CHANCE_FACTOR 2
#define LEAST_VISIBLE_SAMPLES (CHANCE_FACTOR * LEAST_FINDING_SAMPLES)
/* With fewer of threads running together, a line with a twentieth of the time can go unsampled. */
#define LEAST_CONCURRENT_SAMPLES 100
/* A verdict of clean allows no unjudged line or site of this share, or of THREAD_SHARE_RATIO times
 * as much of one thread, */
#define MOST_UNJUDGED_SHARE 0.03
/* and no more than this share of the time without samples or without decoded code. */
#define MOST_UNSEEN_SHARE 0.05
/* Unsampled threads with less CPU time are spoken for by sampled ones of the same start routine. */
#define BRIEF_THREAD_TIME (20 * MILLISECOND)
/* Standard deviations on either side of a share, which makes a 95% interval. */
#define INTERVAL_WIDTH 1.96
/* Two runs of one program differ in CPU time by this much. */
#define RUN_TO_RUN_NOISE 1.25
