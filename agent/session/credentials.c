#include "agent/session/credentials.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

struct credentials credentials_read(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    struct credentials own = {.permitted = (uint64_t)sets[1].permitted << 32 | sets[0].permitted};
    getresuid(&own.users[0], &own.users[1], &own.users[2]);
    getresgid(&own.groups[0], &own.groups[1], &own.groups[2]);
    return own;
}

static bool has_all_ids(const id_t own[ID_KINDS], const id_t other[ID_KINDS]) {
    for (int i = 0; i < ID_KINDS; i++) {
        if (other[i] != own[0] && other[i] != own[1] && other[i] != own[2])
            return false;
    }
    return true;
}

bool credentials_cover(const struct credentials *own, const struct credentials *other) {
    return !(other->permitted & ~own->permitted) &&
           (own->permitted >> CAP_SETUID & 1 || has_all_ids(own->users, other->users)) &&
           (own->permitted >> CAP_SETGID & 1 || has_all_ids(own->groups, other->groups));
}

void credentials_lower(struct credentials *least, const struct credentials *other) {
    struct credentials lowered = *other;
    lowered.permitted &= least->permitted;
    if (credentials_cover(least, &lowered))
        *least = lowered;
    least->permitted = lowered.permitted;
}
