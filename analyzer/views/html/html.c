#include "analyzer/views/html/html.h"

#include "analyzer/views/html/data.h"

#define FILE_OF(name) ".incbin \"analyzer/views/html/" name "\"\n"
#define EMBED(symbol, files)                                                                       \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol ":\n" files  \
            ".byte 0\n.popsection");                                                               \
    extern const char symbol[] /* NOLINT(bugprone-macro-parentheses) */

EMBED(HTML_TEMPLATE, FILE_OF("page.html"));
EMBED(HTML_STYLE, FILE_OF("page.css"));
EMBED(HTML_SCRIPT,
      FILE_OF("elements.js") FILE_OF("words.js") FILE_OF("lines.js") FILE_OF("struct.js")
          FILE_OF("code.js") FILE_OF("timeline.js") FILE_OF("matrix.js") FILE_OF("page.js"));

/* The page's policy admits its own script and style by their hashes, and nothing else. */
static void write_hash(const char *text, FILE *stream) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *encoded = g_base64_encode(digest, size);
    fprintf(stream, "sha256-%s", encoded);
}

/* Without a "<", no name can end the element that holds the data. */
static void write_data(const struct report *report, bool with_source, FILE *stream) {
    json_object *root = html_data(report, with_source);
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    for (const char *at = json_object_to_json_string_ext(root, flags); *at; at++) {
        if (*at == '<')
            fputs("\\u003c", stream);
        else
            fputc(*at, stream);
    }
    json_object_put(root);
}

void report_write_html(const struct report *report, bool with_source, FILE *stream) {
    /* Every second part is the name of a gap. */
    g_auto(GStrv) parts = g_strsplit(HTML_TEMPLATE, "@@", -1);
    for (guint i = 0; parts[i]; i++) {
        const char *file = g_str_has_prefix(parts[i], "style") ? HTML_STYLE : HTML_SCRIPT;
        if (i % 2 == 0)
            fputs(parts[i], stream);
        else if (strcmp(parts[i], "data") == 0)
            write_data(report, with_source, stream);
        else if (g_str_has_suffix(parts[i], "-hash"))
            write_hash(file, stream);
        else
            fputs(file, stream);
    }
}
