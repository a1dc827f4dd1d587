#include "common/settings/sites.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ALL "all"
#define NO_BREAK_SPACE "\u00a0"
#define SEPARATORS ", \t"

struct site {
    const char *module;
    size_t length;
    uint64_t address;
};

/* Moves past one site. A module's own name may hold a '+' or a space. */
static bool take_site(const char **list, struct site *site) {
    site->module = *list + strspn(*list, SEPARATORS);
    const char *plus = strcasestr(site->module, "+0x");
    char *end;
    if (!plus || plus == site->module || !isxdigit((unsigned char)plus[3]))
        return false;
    site->length = (size_t)(plus - site->module);
    site->address = strtoull(plus + 1, &end, 16);
    if (memchr(site->module, ',', site->length) ||
        memmem(site->module, site->length, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) ||
        (*end && !strchr(SEPARATORS, *end)))
        return false;
    *list = end;
    return true;
}

bool sites_are_valid(const char *sites) {
    const char *rest = sites;
    for (struct site site; take_site(&rest, &site);)
        continue;
    return !rest[strspn(rest, SEPARATORS)] || strcasecmp(sites, ALL) == 0;
}

bool sites_include(const char *sites, const char *module, uint64_t address) {
    const char *rest = sites;
    for (struct site site; take_site(&rest, &site);) {
        if (site.address == address && strlen(module) == site.length &&
            memcmp(module, site.module, site.length) == 0)
            return true;
    }
    return strcasecmp(sites, ALL) == 0;
}
