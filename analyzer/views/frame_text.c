#include "analyzer/views/frame_text.h"

#include "analyzer/views/page.h"
#include "common/system/files.h"

#define LONGEST_NAME 80

char *shorten(const char *name) {
    GString *kept = g_string_new("");
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool opens = *at == '<' && at > name && g_ascii_isalnum(at[-1]) &&
                     !g_str_has_suffix(kept->str, "operator");
        if (depth == 0)
            g_string_append_c(kept, *at);
        if (opens || (depth && *at == '<'))
            depth++;
        else if (depth && *at == '>' && --depth == 0)
            g_string_append(kept, "...>");
    }
    g_autofree char *brief = g_string_free(kept, FALSE);
    return printable_within(strlen(name) > LONGEST_NAME / 2 && depth == 0 ? brief : name,
                            LONGEST_NAME);
}

char *frame_text(const struct source_frame *frame) {
    g_autofree char *function = frame->function ? shorten(frame->function) : NULL;
    g_autoptr(GString) text = g_string_new(function);
    g_string_append(text, frame->function ? " " : "");
    if (frame->file && frame->line)
        g_string_append_printf(text, "%s:%u", path_basename(frame->file), frame->line);
    else
        g_string_append_printf(text, "%s%s0x%lx", frame->module ? frame->module : "",
                               frame->module ? "+" : "", frame->address);
    return printable(text->str);
}
