/* Waits for anything but locks, by call site; and single waits of any kind. */
#include "output/report/text.h"

/* What a row takes at most besides its call and place. */
enum {
	FIGURES_WIDTH = 42
};

/* At a barrier all come from one place, and the question is which thread. */
static const char *last_arrival_of(const struct text_report *report, const struct wait_row *row)
{
	g_autoptr(GHashTable) by_thread = g_hash_table_new(NULL, NULL);
	uint32_t last = NO_THREAD;
	gsize most_ns = 0;

	for (guint i = 0; i < row->wakers->len; i++) {
		const struct site_row *waker = row->wakers->pdata[i];
		void *key = GUINT_TO_POINTER(waker->thread_index);
		gsize ns = GPOINTER_TO_SIZE(g_hash_table_lookup(by_thread, key)) + waker->ns;
		if (waker->many_threads)
			continue;
		g_hash_table_insert(by_thread, key, GSIZE_TO_POINTER(ns));
		last = ns > most_ns ? waker->thread_index : last;
		most_ns = MAX(ns, most_ns);
	}
	return sheet_format(report->sheet, "%s arrived last for %s of it",
			    text_thread(report, last),
			    sheet_share(report->sheet, most_ns, row->site.ns));
}

static const char *waker_of(const struct text_report *report, const struct wait_row *row)
{
	if (row->wakers->len == 0 || row->class == WAIT_JOIN)
		return "";
	if (row->class == WAIT_BARRIER)
		return last_arrival_of(report, row);

	g_autoptr(GPtrArray) places = text_places(report, row->wakers);
	const char *text = "";

	for (guint i = 0; i < places->len; i++) {
		const struct site_row *waker = places->pdata[i];
		const char *who = !waker->stack     ? text_thread(report, waker->thread_index)
				  : places->len > 1 ? text_place(report, waker->stack)
						    : text_site(report, waker->stack);
		if (waker->ns >= row->site.ns - row->site.ns / 10)
			return sheet_format(report->sheet, "woken by %s",
					    waker->stack ? text_site(report, waker->stack) : who);
		if (waker->ns >= row->site.ns / 5)
			text = sheet_join(
				report->sheet, text, ", ",
				sheet_format(report->sheet, "%s %s %s",
					     sheet_share(report->sheet, waker->ns, row->site.ns),
					     i ? "by" : "woken by", who));
	}
	return text;
}

static void put_wait(const struct text_report *report, const struct wait_row *row)
{
	struct sheet *sheet = report->sheet;
	const char *caller = text_callers(report, row->site.stack, 1);
	const char *call = sheet_styled(sheet, STYLE_CYAN, call_info(row->call)->name);
	const char *place = text_place(report, row->site.stack), *notes = "";
	bool is_sampled = wait_row_is_sampled(row);

	if (sheet_width_of(call) + sheet_width_of(place) + FIGURES_WIDTH > sheet->terminal.width) {
		place = text_site(report, row->site.stack);
		notes = *caller ? sheet_format(sheet, "from %s", caller) : "";
	}

	if (wait_row_is_idle(row))
		notes = sheet_join(sheet, "idle", "; ", notes);
	notes = sheet_join(sheet, notes, "; ", waker_of(report, row));
	if (row->mutex_wait_ns > row->site.ns / 10)
		notes = sheet_join(
			sheet, notes, "; ",
			sheet_format(sheet, "%s was for the mutex, after the signal",
				     sheet_share(sheet, row->mutex_wait_ns, row->site.ns)));
	if (row->class == WAIT_YIELD && row->site.count > row->waits.count && !row->ns_estimated)
		notes = sheet_join(sheet, notes, "; ",
				   sheet_format(sheet, "spinning; median and max are of its %s %s",
						sheet_count(sheet, row->waits.count),
						row->waits.count == 1 ? "run" : "runs"));
	if (row->timeouts)
		notes = sheet_join(
			sheet, notes, "; ",
			sheet_format(sheet, "%s timed out", sheet_count(sheet, row->timeouts)));
	if (row->unfinished)
		notes = sheet_join(
			sheet, notes, "; ",
			sheet_format(sheet, "%s unfinished", sheet_count(sheet, row->unfinished)));
	sheet_row(sheet,
		  sheet_format(sheet, "  %s",
			       row->site.stack ? sheet_join(sheet, call, " in ", place) : call),
		  sheet_estimate(sheet, is_sampled, sheet_count(sheet, row->site.count)),
		  sheet_estimate(sheet, row->ns_estimated, sheet_duration(sheet, row->site.ns)),
		  sheet_estimate(sheet, is_sampled, text_percentile(report, &row->waits, 0.5)),
		  sheet_estimate(sheet, is_sampled, text_percentile(report, &row->waits, 1)));
	if (*notes)
		sheet_line(sheet, "      %s", notes);
}

void text_waits(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	if (!report->summary->waits || report->summary->waits->len == 0)
		return;
	g_autoptr(GPtrArray) rows = summary_waits_by_place(report->summary);
	uint64_t rest_ns = 0;
	guint shown = 0;

	/* Idle pools must not fill the table. */
	for (guint idle = 0; shown < MIN(rows->len, report->rows); shown++)
		if (wait_row_is_idle(rows->pdata[shown]) && idle++ == text_minor_rows(report))
			break;

	sheet_table(sheet, "Lrrrr");
	sheet_row(sheet, "Other waits", "count", "total", "median", "max");
	for (guint i = 0; i < rows->len; i++) {
		if (i < shown)
			put_wait(report, rows->pdata[i]);
		else
			rest_ns += ((struct wait_row *)rows->pdata[i])->site.ns;
	}
	sheet_more(sheet, rows->len - shown, "call site",
		   sheet_format(sheet, "with %s of waiting", sheet_duration(sheet, rest_ns)));
	sheet_table_end(sheet);
}

static void put_single_wait(const struct text_report *report, const struct single_wait *wait)
{
	struct sheet *sheet = report->sheet;
	const char *what = wait->class == WAIT_LOCK ? text_object(report, wait->object)
						    : call_info(wait->call)->name;

	if (wait->stack)
		what = sheet_join(sheet, what, " in ", text_site(report, wait->stack));
	sheet_row(sheet, sheet_format(sheet, "  %s", what), text_thread(report, wait->thread_index),
		  sheet_format(sheet, "%.6f s", (double)wait->begin / 1e9),
		  sheet_duration(sheet, wait->end - wait->begin),
		  wait->unfinished ? "unfinished" : "");
}

/* A join lasts as long as the work that it waits for, which is no news. */
static guint put_slowest(const struct text_report *report, const GPtrArray *waits, guint count)
{
	guint shown = 0;

	for (guint i = 0; waits && i < waits->len && shown < count; i++) {
		const struct single_wait *wait = waits->pdata[i];
		if (wait->class == WAIT_JOIN && !report->options->top)
			continue;
		if (report->sheet->alignments == NULL) {
			sheet_table(report->sheet, "LLrrl");
			sheet_row(report->sheet, "Slowest waits", "thread", "at", "took", "");
		}
		put_single_wait(report, wait);
		shown++;
	}
	return shown;
}

void text_slowest_waits(const struct text_report *report)
{
	unsigned count = text_minor_rows(report);
	const GPtrArray *locks = report->summary->lock_groups;
	bool locks_matter = locks && locks->len &&
			    text_is_notable(report, ((struct lock_row *)locks->pdata[0])->wait_ns);
	guint shown =
		put_slowest(report, report->summary->slowest_lock_waits, locks_matter ? count : 0);

	put_slowest(report, report->summary->slowest_other_waits,
		    report->options->top ?: count + 1 - shown);
	if (report->sheet->alignments)
		sheet_table_end(report->sheet);
}
