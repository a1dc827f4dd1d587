#include "agent/heap/tracking.h"

#include "agent/base/pages.h"
#include "agent/heap/allocation_site.h"
#include "agent/heap/isolation.h"

#define SITE_PROBES 32
/* It stands for all that have no entry, and has neither stack nor size. */
#define UNKNOWN_SITE (MOST_SITES - 1)

/* How many blocks a site has tracked before it goes quiet: as a rule, and when they are wanted. */
#define USUAL_SHARE 256
#define WANTED_SHARE 32768
#define LEAST_SHARE 4
/* The share is halved for each so many blocks that the budget has yet to pay for, and for each
 * twice as many that are live. */
#define BLOCKS_PER_HALVING 4096
/* Larger blocks take the program longer to use, so it takes more of them to matter. */
#define LARGE_SIZE (4 * KIB)
#define LARGE_SHARE_RATIO 16
#define ALWAYS_TRACKED_SIZE (64 * KIB)

/* The CPU time that pays for a block, which costs some 200 ns. These are for an overhead of 1%. */
#define USUAL_TIME_PER_BLOCK (400 * MICROSECOND)
#define WANTED_TIME_PER_BLOCK (100 * MICROSECOND)
/* Nothing is paid until there is a collector. Beyond this debt, stacks get only two frames. */
#define MOST_UNPAID_ALONE 32768
#define BLOCKS_PER_RULE 24

#define MOST_LIVE_WITH_SPARES 8192
#define SPARE_LIFE (2 * SECOND)
/* Next to no samples fall in a shorter gap between two lives of a block. */
#define NEGLIGIBLE_GAP (2 * MICROSECOND)

/* Threads that race on the counts may lose some. */
struct site {
    _Atomic uint64_t key;
    uint64_t size;
    uint32_t stack; /* of one of its blocks */
    uint32_t period, in_period, in_all;
    atomic_bool busy;
};

struct quiet_sites quiet_sites;

static struct site *sites;
static atomic_bool on, any_quiet, has_collector;
static atomic_uint period, share = USUAL_SHARE, busy_sites;
static atomic_long unpaid;
/* By class: when blocks last went untracked, or UINT64_MAX if they still do. */
static _Atomic uint64_t quiet_until[SIZE_CLASSES];

void tracking_start(void) {
    sites = sites ? sites : pages_map(MOST_SITES * sizeof *sites);
    on = sites;
    quiet_sites.all &= !on;
}

void tracking_stop(void) {
    on = false;
    quiet_sites.all = !isolation_line_size;
}

bool tracking_is_on(void) {
    return on;
}

static struct site *find_site(uint64_t key) {
    for (unsigned probe = 0; probe < SITE_PROBES; probe++) {
        struct site *site = &sites[((key >> (64 - floor_log2(MOST_SITES))) + probe) % UNKNOWN_SITE];
        uint64_t found = site->key;
        if ((!found && atomic_compare_exchange_strong(&site->key, &found, key)) || found == key)
            return site;
    }
    return NULL;
}

static bool has_had_its_share(const struct site *site, size_t size) {
    uint64_t halvings = (blocks_count_live() / 2 + (uint64_t)MAX(unpaid, 0)) / BLOCKS_PER_HALVING;
    unsigned most = MAX(share >> MIN(halvings, 31), LEAST_SHARE);
    return size < ALWAYS_TRACKED_SIZE && site->period == period &&
           site->in_period >= most * (size >= LARGE_SIZE ? LARGE_SHARE_RATIO : 1);
}

static void note_busy(struct site *site) {
    site = site ? site : &sites[UNKNOWN_SITE];
    if (!site->busy && !atomic_exchange(&site->busy, true))
        busy_sites++;
}

void tracking_start_late(uint64_t stop_time) {
    blocks_drop(false, stop_time);
    tracking_start();
    if (on)
        note_busy(NULL);
}

/* A site whose place is taken stays out, or the two would keep writing what all threads read. */
static void go_quiet(uint64_t key, uint64_t pc, uint64_t caller_slot, size_t size) {
    if (quiet_until[size_class(size)] != UINT64_MAX)
        quiet_until[size_class(size)] = UINT64_MAX;
    if (!any_quiet)
        any_quiet = true;
    if (*quiet_place(key) || caller_slot > UCHAR_MAX || isolation_line_size)
        return;
    quiet_sites.caller_slots[pc % CALLER_SLOTS] = (unsigned char)caller_slot;
    *quiet_place(key) = quiet_mark(key);
}

void tracking_add(void *start, size_t size, bool aligned, uint64_t pc, uint64_t stack,
                  uint64_t frame) {
    if (!start || !on)
        return;
    struct caller caller = allocation_caller(pc, stack, frame);
    uint64_t key = site_key(pc, caller.pc, size);
    struct site *site = find_site(key);
    if (site ? has_had_its_share(site, size) : size < ALWAYS_TRACKED_SIZE) {
        note_busy(site);
        go_quiet(key, pc, caller.slot, size);
        return;
    }
    bool unwinds_briefly =
        !has_collector && size < ALWAYS_TRACKED_SIZE &&
        unpaid + BLOCKS_PER_RULE * (long)call_stacks_count_rules() > MOST_UNPAID_ALONE;
    struct block block = {(uint64_t)start & ARCH_ADDRESS_MASK, size, time_now(),
                          unwinds_briefly ? allocation_site_briefly(pc, caller)
                                          : allocation_site(pc, stack, frame),
                          .aligned = aligned};
    if (site) {
        site->in_period = site->period == period ? site->in_period + 1 : 1;
        site->period = period;
        site->size = size;
        site->stack = block.owner;
        site->in_all += site->in_all <= USUAL_SHARE;
        block.spare = site->in_all > USUAL_SHARE;
    }
    unpaid += size < ALWAYS_TRACKED_SIZE;
    uint64_t unbroken_since = MIN(quiet_until[size_class(size)], block.since - NEGLIGIBLE_GAP);
    if (!blocks_add(&block, unbroken_since) || block.spare)
        note_busy(site);
}

static void wake_sites(uint64_t now) {
    any_quiet = false;
    /* First, since a site can go quiet again at once. */
    for (size_t i = 0; i < COUNT_OF(quiet_until); i++)
        quiet_until[i] = MIN(quiet_until[i], now + MILLISECOND);
    period++;
    for (size_t i = 0; i < COUNT_OF(quiet_sites.keys); i++) {
        if (atomic_load_explicit(&quiet_sites.keys[i], memory_order_relaxed))
            atomic_store_explicit(&quiet_sites.keys[i], 0, memory_order_relaxed);
    }
    if (blocks_count_live() > MOST_LIVE_WITH_SPARES)
        blocks_drop(true, now - MIN(now, SPARE_LIFE));
}

void tracking_note_collector(void) {
    if (has_collector)
        return;
    has_collector = true;
    unpaid = 0;
    if (any_quiet)
        wake_sites(time_now());
}

void tracking_tick(uint64_t cpu_time, bool wanted) {
    long paid = (long)howmany(cpu_time, wanted ? WANTED_TIME_PER_BLOCK : USUAL_TIME_PER_BLOCK);
    unpaid -= MIN(paid, unpaid);
    /* The first time that blocks are wanted, they come on credit. */
    if (!any_quiet || (unpaid && (!wanted || share == WANTED_SHARE)))
        return;
    share = wanted ? WANTED_SHARE : USUAL_SHARE;
    wake_sites(time_now());
}

unsigned tracking_count_busy_sites(void) {
    return busy_sites;
}

bool tracking_describe_busy_site(unsigned number, struct busy_site_record *record) {
    const struct site *site = &sites[number];
    bool busy = site->busy;
    *record = (struct busy_site_record){site->stack, site->size};
    return busy;
}
