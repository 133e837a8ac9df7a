/* Lays one interval out for a screen of some size. It draws on a sheet, and knows no terminal. */
#pragma once

#include "output/top/history.h"

/* The columns of the thread table, from the left. */
enum view_column {
	COLUMN_TID,
	COLUMN_NAME,
	COLUMN_FIRST_USE, /* then one for each enum use */
	COLUMN_COUNT = COLUMN_FIRST_USE + USE_COUNT
};

enum view_page {
	PAGE_OVERVIEW,
	PAGE_DEADLOCKS,
	PAGE_HELP,
};

struct view {
	enum view_page page;
	enum view_column sort;
	bool reversed, hides_cores, hides_locks;
	int scroll;    /* rows above the first one shown; drawing keeps it in range */
	int page_rows; /* how many the last drawing could show */
};

#define VIEW_AT_START ((struct view){.sort = COLUMN_FIRST_USE + USE_RUNNING})

/* `interval` is NULL until the first has passed. A `height` of 0 has no limit, and no key line. */
void view_draw(struct view *view, const struct analysis *interval, const struct history *history,
	       struct sheet *sheet, unsigned height);
