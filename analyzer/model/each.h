/* Loops and comparisons for GLib's arrays. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

/* `item` points to each element of a GArray in turn. The array must not grow meanwhile. */
#define EACH_ELEMENT(type, item, array)                                                            \
    for (type *item = (type *)(void *)(array)->data,                                               \
              *item##_end = item ? item + (array)->len : item;                                     \
         item != item##_end; item++)

/* `item` is each pointer in a GPtrArray in turn. */
#define EACH_POINTER(type, item, array)                                                            \
    for (type * item, **item##_at = (type **)(array)->pdata,                                       \
                      **item##_end = item##_at ? item##_at + (array)->len : item##_at;             \
         item##_at != item##_end && (item = *item##_at, 1); item##_at++)

/* NOLINTEND(bugprone-macro-parentheses) */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define NEW_ARRAY(type) g_array_new(FALSE, TRUE, sizeof(type))
