#include "analyzer/findings/identity.h"

static void append_without_indices(GString *text, const char *variable) {
    for (const char *at = variable; *at; at++) {
        g_string_append_c(text, *at);
        at += *at == '[' ? strspn(at + 1, "0123456789") : 0;
    }
}

static void append_code(GString *text, const char *joint, const struct source_frame *frame) {
    const char *name = frame && frame->function ? frame->function : frame ? frame->module : NULL;
    g_string_append_printf(text, " %s %s", joint, name ? name : "unknown code");
}

const char *access_identity(struct namer *namer, const struct reported_access *access) {
    const char *variable = access->data.variable;
    enum object_kind kind = access->object ? access->object->kind : 0;
    GString *text = g_string_new("");
    append_without_indices(text, variable              ? variable
                                 : kind == OBJECT_HEAP ? "a heap block"
                                                       : "unnamed data");
    /* The name of a pointer or of a library's type could be that of many things. */
    bool is_specific = variable && (kind == OBJECT_MODULE || path_struct(&access->data.path));
    if (!is_specific && access->allocation->len)
        append_code(text, "from", user_frame(access->allocation));
    /* And a wrapper around malloc allocates for all of them. */
    if (!is_specific)
        append_code(text, "in", user_frame(access->frames));
    return namer_keep(namer, g_string_free(text, FALSE));
}
