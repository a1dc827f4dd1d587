#include "analyzer/views/c2c/browser.h"

#include "analyzer/views/c2c/screens.h"
#include "analyzer/views/page.h"

#include <curses.h>

#define KEY_ESCAPE 27
#define SIDE_STEP 16
#define BARS 2 /* one at the top and one at the bottom */

static const char *const HELP[] = {
    "  Up, Down, j, k        move",
    "  PgUp, PgDn, Space     move by a page",
    "  Home, End, g, G       go to the start or the end",
    "  Enter, d              show a line's offsets, threads, paths and struct",
    "  q, Esc                go back, or quit",
    "",
    "  s                     sort on the next figure that has data",
    "  t, l, r               sort on total, local or remote HITMs",
    "  p, L, c               sort on peer snoops, LLC hits or CPU time",
    "  a                     show all lines, or only those with 0.1% or more",
    "  w                     show all columns, or only those that fit",
    "  Left, Right           scroll sideways",
    "  n                     show more about each node's CPUs",
    "  i                     show the statistics of the whole recording",
    "  ?, h                  show this",
    "",
    "  A dash stands for what the source cannot measure."};

enum view { SCREEN_LINES, SCREEN_LINE, SCREEN_STATISTICS, SCREEN_HELP };

struct browser {
    struct c2c_tally *tally;
    const struct report *report;
    struct c2c_display display;
    struct ranking *ranking;
    bool show_all, wide;
    enum view screen, behind_help;
    int selected, first_line; /* on SCREEN_LINES */
    int top, left;
    GPtrArray *text; /* of the other screens; NULL when it is out of date */
};

static int room(const struct browser *browser) {
    return MAX(LINES - BARS - (browser->screen == SCREEN_LINES ? GRID_HEADINGS : 0), 1);
}

static unsigned table_width(const struct browser *browser) {
    return browser->wide ? 0 : (unsigned)COLS;
}

static void put(int row, attr_t attributes, const char *text, int left) {
    for (; left > 0 && *text; left--)
        text = g_utf8_next_char(text);
    g_autofree char *shown = printable_within(text, (unsigned)MAX(COLS, 2));
    mvhline(row, 0, ' ' | attributes, COLS);
    attr_set(attributes, 0, NULL);
    mvaddstr(row, 0, shown);
    attr_set(A_NORMAL, 0, NULL);
}

static void draw_lines(struct browser *browser) {
    browser->selected = MAX(MIN(browser->selected, (int)browser->ranking->lines->len - 1), 0);
    browser->first_line = CLAMP(browser->first_line, MAX(browser->selected - room(browser) + 1, 0),
                                browser->selected);
    g_autoptr(GPtrArray) lines = screen_of_lines(browser->ranking, (guint)browser->first_line,
                                                 (guint)room(browser), table_width(browser));
    for (int i = 0; i < (int)lines->len; i++)
        put(1 + i,
            i < GRID_HEADINGS                                              ? A_BOLD
            : browser->first_line + i - GRID_HEADINGS == browser->selected ? A_REVERSE
                                                                           : A_NORMAL,
            lines->pdata[i], browser->left);
}

static GPtrArray *text_of(const struct browser *browser) {
    if (browser->screen == SCREEN_LINE)
        return screen_of_line(browser->ranking, &browser->display, browser->report,
                              (guint)browser->selected, table_width(browser));
    if (browser->screen == SCREEN_STATISTICS)
        return screen_of_statistics(browser->ranking);
    GPtrArray *lines = g_ptr_array_new();
    for (size_t i = 0; i < COUNT_OF(HELP); i++)
        g_ptr_array_add(lines, (gpointer)HELP[i]);
    return lines;
}

static void draw_text(struct browser *browser) {
    if (!browser->text)
        browser->text = text_of(browser);
    int count = (int)browser->text->len;
    browser->top = MAX(MIN(browser->top, count - room(browser)), 0);
    for (int i = 0; i < MIN(room(browser), count - browser->top); i++)
        put(1 + i, A_NORMAL, browser->text->pdata[browser->top + i], browser->left);
}

static char *title_of(const struct browser *browser) {
    const struct ranking *ranking = browser->ranking;
    if (browser->screen == SCREEN_LINE)
        return g_strdup_printf(" Cacheline 0x%lx",
                               ranking_line(ranking, (guint)browser->selected)->address);
    if (browser->screen != SCREEN_LINES)
        return g_strdup(browser->screen == SCREEN_HELP ? " Keys" : " Statistics");
    return g_strdup_printf(" Shared Data Cache Line Table: %u line%s, sorted on %s",
                           ranking->lines->len, PLURAL(ranking->lines->len), ranking->sort_title);
}

static void draw(struct browser *browser) {
    erase();
    (browser->screen == SCREEN_LINES ? draw_lines : draw_text)(browser);
    g_autofree char *title = title_of(browser);
    const char *note = browser->screen == SCREEN_LINES ? browser->ranking->note : NULL;
    g_autofree char *footer = g_strdup_printf(" ? help  %s", note ? note
                                                             : browser->screen == SCREEN_LINES
                                                                 ? "Enter details  s sort  q quit"
                                                                 : "q back");
    put(0, A_REVERSE, title, 0);
    put(LINES - 1, A_REVERSE, footer, 0);
    refresh();
}

static void show(struct browser *browser, enum view screen) {
    browser->screen = screen;
    browser->top = browser->left = 0;
    g_clear_pointer(&browser->text, g_ptr_array_unref);
}

static void sort_on(struct browser *browser, enum c2c_sort sort) {
    g_clear_pointer(&browser->ranking, ranking_free);
    browser->ranking = ranking_new(browser->tally, browser->report->namer, sort, browser->show_all);
    browser->selected = 0;
    show(browser, SCREEN_LINES);
}

static enum c2c_sort next_sort(const struct browser *browser) {
    enum c2c_sort sort = browser->ranking->sort;
    do
        sort = (sort + 1) % SORT_COUNT;
    while (sort != browser->ranking->sort && !sort_has_data(browser->ranking, sort));
    return sort;
}

static void move_by_key(struct browser *browser, int key) {
    const struct {
        int keys[2], distance;
    } moves[] = {{{KEY_DOWN, 'j'}, 1},
                 {{KEY_UP, 'k'}, -1},
                 {{KEY_NPAGE, ' '}, room(browser)},
                 {{KEY_PPAGE, 'b'}, -room(browser)},
                 {{KEY_END, 'G'}, INT_MAX / 2},
                 {{KEY_HOME, 'g'}, -INT_MAX / 2}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (key == moves[i].keys[0] || key == moves[i].keys[1])
            *(browser->screen == SCREEN_LINES ? &browser->selected : &browser->top) +=
                moves[i].distance;
    }
    if (key == KEY_RIGHT || key == KEY_LEFT)
        browser->left = MAX(browser->left + (key == KEY_RIGHT ? SIDE_STEP : -SIDE_STEP), 0);
}

static void act_on(struct browser *browser, int key) {
    static const char sort_keys[SORT_COUNT + 1] = "tlrpLc";
    const char *sort = key > 0 && key < CHAR_MAX ? strchr(sort_keys, key) : NULL;
    if (sort || key == 's') {
        sort_on(browser, sort ? (enum c2c_sort)(sort - sort_keys) : next_sort(browser));
    } else if (key == 'a') {
        browser->show_all ^= true;
        sort_on(browser, browser->ranking->sort);
    } else if (key == 'w' || key == 'n' || key == KEY_RESIZE) {
        browser->wide ^= key == 'w';
        browser->display.node_detail =
            key == 'n' ? (browser->display.node_detail + 1) % 3 : browser->display.node_detail;
        g_clear_pointer(&browser->text, g_ptr_array_unref);
    } else if ((key == '?' || key == 'h') && browser->screen != SCREEN_HELP) {
        browser->behind_help = browser->screen;
        show(browser, SCREEN_HELP);
    } else if (key == 'i') {
        show(browser, SCREEN_STATISTICS);
    } else if ((key == '\n' || key == KEY_ENTER || key == 'd') && browser->screen == SCREEN_LINES) {
        show(browser, browser->ranking->lines->len ? SCREEN_LINE : SCREEN_LINES);
    } else {
        move_by_key(browser, key);
    }
}

static void browse(struct browser *browser) {
    for (int key; draw(browser), (key = getch()) != ERR;) {
        if (key != 'q' && key != KEY_ESCAPE)
            act_on(browser, key);
        else if (browser->screen == SCREEN_LINES)
            return;
        else
            show(browser, browser->screen == SCREEN_HELP ? browser->behind_help : SCREEN_LINES);
    }
}

static void restore_terminal(void) {
    if (stdscr && !isendwin())
        endwin();
}

bool c2c_browse(struct c2c_tally *tally, const struct report *report, enum c2c_sort sort,
                bool show_all, struct c2c_display display) {
    /* Standard input may be the perf.data. */
    FILE *keyboard = fopen("/dev/tty", "re");
    SCREEN *terminal = keyboard && g_strcmp0(g_getenv("TERM"), "dumb") != 0
                           ? newterm(NULL, stdout, keyboard)
                           : NULL;
    if (terminal) {
        struct browser browser = {tally, report, display, .show_all = show_all};
        at_quick_exit(restore_terminal); /* for when memory runs out */
        cbreak();
        noecho();
        keypad(stdscr, TRUE);
        set_escdelay(50);
        curs_set(0);
        sort_on(&browser, sort);
        browse(&browser);
        endwin();
        delscreen(terminal);
        g_clear_pointer(&browser.text, g_ptr_array_unref);
        ranking_free(browser.ranking);
    }
    if (keyboard)
        fclose(keyboard);
    return terminal;
}
