/* The terminal of `weft top`: it paints a view, and turns keys into changes to it. */
#pragma once

#include "base/error.h"
#include "output/top/view.h"

struct screen;

/* The terminal's width is ignored, since the screen follows the real one. */
struct screen *screen_open(struct terminal terminal, GError **error);
void screen_close(struct screen *screen);

/*
 * Shows an interval, or NULL, and answers keys until g_get_monotonic_time() reaches `deadline_us`
 * or the user asks for the next one. Returns false if the user quits.
 */
bool screen_show(struct screen *screen, const struct analysis *interval,
		 const struct history *history, int64_t deadline_us);
