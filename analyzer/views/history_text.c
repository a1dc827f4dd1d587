#include "analyzer/views/history_text.h"

#include "analyzer/views/frame_text.h"
#include "analyzer/views/paths_text.h"

#define INDENT "           "

struct writer {
    FILE *stream;
    struct namer *namer;
    double total;
    GString *margin;
};

static char *place_of_node(const struct writer *writer, const struct history_node *node) {
    if (node->step)
        return step_text(node->step);
    g_autoptr(GArray) frames = namer_frames(writer->namer, node->location, NULL);
    const struct source_frame *frame = user_frame(frames);
    return frame && (frame->function || !node->ip) ? frame_text(frame)
                                                   : g_strdup_printf("0x%lx", node->ip);
}

static void write_figures(FILE *stream, const struct history_node *node) {
    g_autoptr(GString) text = g_string_new("");
    if (node->mispredicted)
        g_string_append_printf(text, " predicted:%.1f%%",
                               100.0 * (double)node->predicted /
                                   (double)(node->predicted + node->mispredicted));
    if (node->aborted)
        g_string_append_printf(text, " abort:%.1f%%",
                               100.0 * (double)node->aborted / (double)node->records);
    if (node->timed)
        g_string_append_printf(text, " cycles:%lu", node->cycles / node->timed);
    if (node->loops)
        g_string_append_printf(text, " iter:%lu", node->iterations / node->loops);
    if (node->timed_iterations)
        g_string_append_printf(text, " avg_cycles:%lu", node->loop_cycles / node->timed_iterations);
    if (node->kind == NODE_CALLER)
        g_string_append(text, " caller");
    if (text->len)
        fprintf(stream, " (%s)", text->str + 1);
}

static void write_node(const struct writer *writer, const struct history_node *node) {
    g_autofree char *place = place_of_node(writer, node);
    fputs(place, writer->stream);
    write_figures(writer->stream, node);
    fputc('\n', writer->stream);
}

static void write_children(struct writer *writer, const struct history_node *node) {
    GString *margin = writer->margin;
    for (; node->first_child && !node->first_child->next &&
           node->first_child->weight >= node->weight * (1 - 1e-9);
         node = node->first_child) {
        fputs(margin->str, writer->stream);
        write_node(writer, node->first_child);
    }
    for (const struct history_node *child = node->first_child; child; child = child->next) {
        gsize length = margin->len;
        fprintf(writer->stream, "%s|\n%s%c--%.2f%%--", margin->str, margin->str,
                child->next ? '|' : ' ', 100 * child->weight / writer->total);
        write_node(writer, child);
        g_string_append(margin, child->next ? "|" INDENT : " " INDENT);
        g_string_truncate(margin, length + strlen(INDENT));
        write_children(writer, child);
        g_string_truncate(margin, length);
    }
}

void history_write(const struct history *history, struct namer *namer, FILE *stream) {
    g_autoptr(GString) margin = g_string_new(INDENT " ");
    struct writer writer = {stream, namer, history->root.weight, margin};
    fprintf(stream, "# %lu sample%s. Below each line is what ran before it, the latest first.\n",
            history->samples, history->samples == 1 ? "" : "s");
    fputs(history->is_recorded
              ? "# Recorded: each branch is where it went, then where it came from.\n"
              : "# There are no branch records. The paths are inferred from the stack and the "
                "code, so they\n# have no cycles or mispredictions.\n",
          stream);
    if (history->is_cut)
        fputs("# There are too many different chains, so some are cut short.\n", stream);
    if (history->samples && !history->root.first_child)
        fputs("# No line has enough samples to show; lower --min-share.\n", stream);
    for (const struct history_node *line = history->root.first_child; line; line = line->next) {
        g_autofree char *place = place_of_node(&writer, line);
        g_autoptr(GArray) frames = namer_frames(namer, line->location, NULL);
        const char *module = frames->len ? user_frame(frames)->module : NULL;
        g_autofree char *safe = printable(module ? module : "[unknown]");
        fprintf(stream, "\n%9.2f%%  %s  %s\n", 100 * line->weight / writer.total, place, safe);
        write_children(&writer, line);
    }
}
