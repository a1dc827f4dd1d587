#pragma once

/* What another thread's use of a line is to an access. With SHARING_NONE it is explained by a lock
 * that both take, which brings the line along. */
enum sharing { SHARING_NONE, SHARING_FALSE, SHARING_TRUE, SHARING_KINDS };
