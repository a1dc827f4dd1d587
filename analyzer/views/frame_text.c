#include "analyzer/views/frame_text.h"

#include "analyzer/views/page.h"
#include "common/system/files.h"

char *frame_text(const struct source_frame *frame) {
    g_autoptr(GString) text = g_string_new(frame->function);
    g_string_append(text, frame->function ? " " : "");
    if (frame->file && frame->line)
        g_string_append_printf(text, "%s:%u", path_basename(frame->file), frame->line);
    else
        g_string_append_printf(text, "%s%s0x%lx", frame->module ? frame->module : "",
                               frame->module ? "+" : "", frame->address);
    return printable(text->str);
}
