#include "output/top/screen.h"

#include <curses.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	ESCAPE = 27,
	ESCAPE_DELAY_MS = 50,
	CONTROL_L = 12,
	/* A signal that comes just before poll() is noticed after this long. */
	LONGEST_POLL_MS = 250,
	FIRST_COLOUR_CODE = 30,
};

struct screen {
	SCREEN *curses;
	struct terminal terminal;
	struct view view;
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number G_GNUC_UNUSED)
{
	interrupted = 1;
}

struct screen *screen_open(struct terminal terminal, GError **error)
{
	/* Before ncurses, which would take them to exit with an error. */
	signal(SIGINT, interrupt);
	signal(SIGTERM, interrupt);
	signal(SIGQUIT, interrupt);
	SCREEN *curses = newterm(NULL, stdout, stdin);
	if (!curses) {
		(void)fail(error, "cannot drive a terminal of type '%s'; set TERM, or use --batch",
			   g_getenv("TERM") ? g_getenv("TERM") : "");
		return NULL;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	if (terminal.colour && has_colors() && start_color() == OK) {
		short background = use_default_colors() == OK ? -1 : COLOR_BLACK;
		for (short colour = COLOR_RED; colour <= COLOR_WHITE; colour++)
			init_pair(colour, colour, background);
	}
	struct screen *screen = g_new(struct screen, 1);
	*screen = (struct screen){curses, terminal, VIEW_AT_START};
	return screen;
}

void screen_close(struct screen *screen)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen->curses);
	g_free(screen);
}

static attr_t attribute_of(long style)
{
	if (style > FIRST_COLOUR_CODE)
		return COLOR_PAIR((unsigned)(style - FIRST_COLOUR_CODE));
	return style == STYLE_BOLD ? A_BOLD : style == STYLE_FAINT ? A_DIM : A_NORMAL;
}

/* A sheet's only escapes are its own styles: names have had theirs spelled out. */
static void paint_line(int row, const char *line)
{
	move(row, 0);
	while (*line && getcury(stdscr) == row) {
		size_t length = strcspn(line, "\033");
		if (length) {
			addnstr(line, (int)length);
		} else {
			attrset((int)attribute_of(strtol(line + 2, NULL, 10)));
			length = strcspn(line, "m") + 1;
		}
		line += length;
	}
	attrset(A_NORMAL);
}

/* ncurses goes by SIGWINCH alone, and one that it missed would garble the screen for good. */
static void follow_size(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
	    is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
}

static void paint(struct screen *screen, const struct analysis *interval,
		  const struct history *history)
{
	follow_size();
	screen->terminal.width = (unsigned)COLS;
	struct sheet *sheet = sheet_new(&screen->terminal);
	view_draw(&screen->view, interval, history, sheet, (unsigned)LINES);
	g_auto(GStrv) lines = g_strsplit(sheet->text->str, "\n", -1);

	erase();
	for (int row = 0; row < LINES && lines[row]; row++) {
		/* A line that is too long runs on into the next, which then paints over it. */
		move(row, 0);
		clrtoeol();
		paint_line(row, lines[row]);
	}
	refresh();
	sheet_free(sheet);
}

static void turn_to(struct view *view, enum view_page page)
{
	view->page = view->page == page ? PAGE_OVERVIEW : page;
	view->scroll = 0;
}

static void sort_by(struct view *view, int column)
{
	view->sort = (enum view_column)CLAMP(column, 0, COLUMN_COUNT - 1);
	view->scroll = 0;
}

static void scroll_by(struct view *view, int key)
{
	const struct {
		int key, rows;
	} moves[] = {
		{KEY_UP, -1},
		{KEY_DOWN, 1},
		{KEY_PPAGE, -view->page_rows},
		{KEY_NPAGE, view->page_rows},
		{KEY_HOME, -view->scroll},
		{KEY_END, G_MAXINT / 2},
	};
	for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
		if (moves[i].key == key)
			view->scroll += moves[i].rows;
}

static void press(struct view *view, int key)
{
	switch (key) {
	case '<':
	case KEY_LEFT:
		return sort_by(view, (int)view->sort - 1);
	case '>':
	case KEY_RIGHT:
		return sort_by(view, (int)view->sort + 1);
	case 'P':
		return sort_by(view, COLUMN_FIRST_USE + USE_RUNNING);
	case 'L':
		return sort_by(view, COLUMN_FIRST_USE + USE_LOCK);
	case 'N':
		return sort_by(view, COLUMN_TID);
	case 'R':
		view->reversed = !view->reversed;
		return;
	case '1':
		view->hides_cores = !view->hides_cores;
		return;
	case 'l':
		view->hides_locks = !view->hides_locks;
		return;
	case 'D':
		return turn_to(view, PAGE_DEADLOCKS);
	case 'h':
	case '?':
		return turn_to(view, PAGE_HELP);
	case ESCAPE:
		return turn_to(view, PAGE_OVERVIEW);
	case CONTROL_L:
		clearok(curscr, true);
		return;
	default:
		scroll_by(view, key);
	}
}

/* The next key; ERR at the deadline; 'q' on an interrupt, or if the terminal has gone. */
static int wait_for_key(int64_t deadline_us)
{
	struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
	while (!interrupted && !(input.revents & ~POLLIN)) {
		int key = getch();
		int64_t left_ms = (deadline_us - g_get_monotonic_time() + 999) / 1000;
		if (key != ERR || left_ms <= 0)
			return key;
		poll(&input, 1, (int)MIN(left_ms, LONGEST_POLL_MS));
	}
	return 'q';
}

bool screen_show(struct screen *screen, const struct analysis *interval,
		 const struct history *history, int64_t deadline_us)
{
	for (;;) {
		paint(screen, interval, history);
		int key = wait_for_key(deadline_us);
		if (key == 'q' || key == ERR || key == ' ' || key == '\n')
			return key != 'q';
		press(&screen->view, key);
	}
}
