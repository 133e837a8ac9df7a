#include "output/report/diff.h"

#include <math.h>

enum {
	USUAL_ROWS = 10
};

/* Smaller changes are left uncoloured. */
#define NOTABLE_CHANGE 0.05

static void list_worse(GPtrArray *sentences, double worsening, double limit, const char *what,
		       const char *name)
{
	if (worsening <= limit)
		return;
	g_ptr_array_add(sentences, isinf(worsening)
					   ? g_strdup_printf("%s%s rose from nothing.", what, name)
					   : g_strdup_printf("%s%s rose by %.1f%%.", what, name,
							     100 * worsening));
}

static void list_worse_rows(GPtrArray *sentences, const GPtrArray *rows, double limit,
			    const char *what)
{
	for (guint i = 0; rows && i < rows->len; i++) {
		const struct diff_row *row = rows->pdata[i];
		list_worse(sentences, row->worsening, limit,
			   row->old ? what : "The waiting for new locks like ", row->name);
	}
}

GPtrArray *diff_regressions(const struct diff *diff, double limit)
{
	GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

	list_worse(sentences, diff->wall_worsening, limit,
		   diff->same_work ? "The time for the same work" : "The length of the run", "");
	if (diff->requests) {
		const GPtrArray *waits = diff->requests->waits;
		g_autofree char *cause =
			waits->len ? g_strdup_printf(" (most of all, %s)",
						     ((struct diff_wait *)waits->pdata[0])->name)
				   : g_strdup("");
		list_worse(sentences, diff->requests->mean_worsening, limit,
			   "The mean time of a request", cause);
		list_worse(sentences, diff->requests->tail_worsening, limit, "The p99 of requests",
			   "");
		list_worse(sentences, diff->requests->rate_worsening, limit,
			   "The time between two answers of the saturated server", "");
	}
	list_worse_rows(sentences, diff->locks, limit, "The waiting for ");
	list_worse_rows(sentences, diff->regions, limit, "The mean time in ");
	return sentences;
}

static const char *from_to(struct sheet *sheet, const char *old, const char *new, int width)
{
	return sheet_format(sheet, "%s %s %*s%s", old, sheet->terminal.unicode ? "→" : "->",
			    MAX(width - (int)sheet_width_of(new), 0), "", new);
}

static const char *durations(struct sheet *sheet, uint64_t old_ns, uint64_t new_ns)
{
	return from_to(sheet, sheet_duration(sheet, old_ns), sheet_duration(sheet, new_ns), 7);
}

/* Of a cost, so that less is better. */
static const char *change_of(struct sheet *sheet, const struct diff_row *row, double old,
			     double new)
{
	double change = diff_change(old, new);
	const char *text = change >= 9 ? sheet_format(sheet, "×%.0f", change + 1)
				       : sheet_format(sheet, "%+.0f%%", 100 * change);

	if (row && (!row->old || !row->new))
		return row->old ? "gone" : "new";
	if (isinf(change))
		text = "from 0";
	if (fabs(change) < 0.005)
		return "same";
	return fabs(change) < NOTABLE_CHANGE
		       ? text
		       : sheet_styled(sheet, change > 0 ? STYLE_RED : STYLE_GREEN, text);
}

static uint64_t per_second(const struct summary *summary, uint64_t amount)
{
	return amount == UNMEASURED ? UNMEASURED
				    : (uint64_t)fmin(round(diff_rate(summary, amount)), 0x1p63);
}

static void put_total(struct sheet *sheet, const char *label, uint64_t old_ns, uint64_t new_ns)
{
	if (old_ns != UNMEASURED && new_ns != UNMEASURED)
		sheet_row(sheet, label, sheet_duration(sheet, old_ns),
			  sheet_duration(sheet, new_ns),
			  change_of(sheet, NULL, (double)old_ns, (double)new_ns));
}

static void put_runs(struct sheet *sheet, const struct diff *diff)
{
	const struct summary *old = diff->old, *new = diff->new;

	sheet_table(sheet, "lrrr");
	sheet_row(sheet, "Runs", sheet_cut(sheet, sheet_name(sheet, trace_name(old->trace)), 32),
		  sheet_cut(sheet, sheet_name(sheet, trace_name(new->trace)), 32), "change");
	put_total(sheet, "  wall time", old->totals.recorded_ns, new->totals.recorded_ns);
	put_total(sheet, "  CPU time", old->activity.state_ns[STATE_RUNNING],
		  new->activity.state_ns[STATE_RUNNING]);
	put_total(sheet, "  lock waits", diff_lock_wait_ns(old), diff_lock_wait_ns(new));
	put_total(sheet, "  lock waits a second", per_second(old, diff_lock_wait_ns(old)),
		  per_second(new, diff_lock_wait_ns(new)));
	sheet_table_end(sheet);
}

static void put_requests(struct sheet *sheet, const struct diff_requests *requests, unsigned top)
{
	const struct request_row *old = requests->old, *new = requests->new;

	sheet_table(sheet, "Lrrr");
	sheet_row(sheet, "Requests", "old", "new", "change");
	sheet_row(sheet, "  a second", sheet_count(sheet, (uint64_t)request_rate(old)),
		  sheet_count(sheet, (uint64_t)request_rate(new)),
		  sheet_format(sheet, "%+.0f%%",
			       100 * diff_change(request_rate(old), request_rate(new))));
	put_total(sheet, "  median", histogram_percentile(&old->lengths, 0.5),
		  histogram_percentile(&new->lengths, 0.5));
	put_total(sheet, "  p99", histogram_percentile(&old->lengths, 0.99),
		  histogram_percentile(&new->lengths, 0.99));
	put_total(sheet, "  mean", (uint64_t)diff_request_mean(old),
		  (uint64_t)diff_request_mean(new));
	for (guint i = 0; i < MIN(requests->waits->len, top); i++) {
		const struct diff_wait *wait = requests->waits->pdata[i];
		put_total(sheet, sheet_format(sheet, "    %s", sheet_name(sheet, wait->name)),
			  (uint64_t)wait->old_ns, (uint64_t)wait->new_ns);
	}
	sheet_table_end(sheet);
}

static const char *label_of(struct sheet *sheet, const struct diff_row *row)
{
	return sheet_format(sheet, "  %s", sheet_name(sheet, row->name));
}

static void put_lock(struct sheet *sheet, const struct diff *diff, const struct diff_row *row)
{
	static const struct lock_row absent = {.acquisitions = UNMEASURED, .wait_ns = UNMEASURED};
	const struct lock_row *old = row->old ?: &absent, *new = row->new ?: &absent;
	uint64_t old_rate = per_second(diff->old, old->wait_ns),
		 new_rate = per_second(diff->new, new->wait_ns);

	sheet_row(sheet, label_of(sheet, row),
		  from_to(sheet, sheet_count(sheet, per_second(diff->old, old->acquisitions)),
			  sheet_count(sheet, per_second(diff->new, new->acquisitions)), 7),
		  durations(sheet, old->wait_ns, new->wait_ns),
		  durations(sheet, old_rate, new_rate),
		  change_of(sheet, row, diff_rate(diff->old, old->wait_ns),
			    diff_rate(diff->new, new->wait_ns)));
}

static const char *shares(struct sheet *sheet, const struct activity *old, uint64_t old_ns,
			  const struct activity *new, uint64_t new_ns)
{
	return from_to(sheet, sheet_share(sheet, old_ns, old->lifetime_ns),
		       sheet_share(sheet, new_ns, new->lifetime_ns), 4);
}

static void put_pool(struct sheet *sheet, const struct diff *diff, const struct diff_row *row)
{
	static const struct pool_row absent;
	const struct pool_row *before = row->old ?: &absent, *after = row->new ?: &absent;
	const struct activity *old = &before->activity, *new = &after->activity;
	const char *states[STATE_COUNT];

	for (int state = 0; state < STATE_COUNT; state++)
		states[state] = shares(sheet, old, old->state_ns[state], new, new->state_ns[state]);
	sheet_row(sheet, label_of(sheet, row),
		  from_to(sheet, sheet_count(sheet, before->thread_count),
			  sheet_count(sheet, after->thread_count), 2),
		  states[STATE_RUNNING], states[STATE_PREEMPTED], states[STATE_BLOCKED],
		  diff->locks ? shares(sheet, old, old->blocked_ns[WAIT_LOCK], new,
				       new->blocked_ns[WAIT_LOCK])
			      : "-");
}

static void put_region(struct sheet *sheet, const struct diff *diff G_GNUC_UNUSED,
		       const struct diff_row *row)
{
	static const struct region_row absent = {.total_ns = UNMEASURED};
	const struct region_row *old = row->old ?: &absent, *new = row->new ?: &absent;
	uint64_t old_mean = region_mean_ns(old), new_mean = region_mean_ns(new);

	sheet_row(sheet, label_of(sheet, row),
		  from_to(sheet, sheet_count(sheet, old->count), sheet_count(sheet, new->count), 5),
		  durations(sheet, old->total_ns, new->total_ns),
		  durations(sheet, old_mean, new_mean),
		  change_of(sheet, row, (double)old_mean, (double)new_mean));
}

struct table {
	const char *noun, *alignments;
	const char *headings[6];
	void (*put)(struct sheet *sheet, const struct diff *diff, const struct diff_row *row);
};

static void put_table(struct sheet *sheet, const struct diff *diff, const GPtrArray *rows,
		      unsigned top, const struct table *table)
{
	if (!rows || rows->len == 0)
		return;
	sheet_table(sheet, table->alignments);
	sheet_cells(sheet, table->headings);
	for (guint i = 0; i < MIN(rows->len, top); i++)
		table->put(sheet, diff, rows->pdata[i]);
	sheet_more(sheet, rows->len - MIN(rows->len, top), table->noun, "");
	sheet_table_end(sheet);
}

static const char *length_verdict(struct sheet *sheet, const struct diff *diff)
{
	double old_ns = (double)diff->old->totals.recorded_ns,
	       new_ns = (double)diff->new->totals.recorded_ns;

	if (diff->requests)
		return sheet_format(
			sheet,
			"The new run served %.2f× the requests a second, each in %.2f× the time.",
			request_rate(diff->requests->new) / request_rate(diff->requests->old),
			diff_request_mean(diff->requests->new) /
				diff_request_mean(diff->requests->old));
	if (fabs(diff_change(old_ns, new_ns)) < 0.02 || old_ns == 0 || new_ns == 0)
		return "The runs are about equally long.";
	if (diff->same_work)
		return sheet_format(sheet, "The new run did the same work %.2f× %s.",
				    fmax(old_ns / new_ns, new_ns / old_ns),
				    new_ns < old_ns ? "faster" : "slower");
	return sheet_format(sheet,
			    "The new run is %.2f× %s. If it was given a different amount of work, "
			    "go by the rates.",
			    fmax(old_ns / new_ns, new_ns / old_ns),
			    new_ns < old_ns ? "shorter" : "longer");
}

static void put_verdict(struct sheet *sheet, const struct diff *diff, double limit, unsigned top)
{
	g_autoptr(GPtrArray) regressions = diff_regressions(diff, limit);

	for (guint i = 0; i < diff->warnings->len; i++)
		sheet_warning(sheet, diff->warnings->pdata[i]);
	if (!diff->is_unfinished)
		sheet_paragraph(sheet, "", length_verdict(sheet, diff));
	for (guint i = 0; i < MIN(regressions->len, top); i++)
		sheet_paragraph(sheet, sheet_styled(sheet, STYLE_RED, "Worse: "),
				sheet_name(sheet, regressions->pdata[i]));
	sheet_more(sheet, regressions->len - MIN(regressions->len, top), "regression", "");
	if (diff->obstacle)
		sheet_line(sheet, "The runs cannot be compared in full: %s.",
			   sheet_name(sheet, diff->obstacle));
	else if (regressions->len == 0)
		sheet_line(sheet, "No %sregion is more than %g%% worse.",
			   diff->requests ? "request or "
			   : diff->locks  ? "lock or "
					  : "",
			   100 * limit);
}

void diff_write_text(const struct diff *diff, const struct diff_options *options, FILE *out)
{
	static const struct table locks = {
		"lock",
		"Lrrrr",
		{"Locks", "acquired a second", "waiting", "waiting a second", "change"},
		put_lock};
	static const struct table pools = {
		"thread name",
		"Lrrrrr",
		{"Threads", "count", "running", "preempted", "blocked", "on locks"},
		put_pool};
	static const struct table regions = {
		"region", "Lrrrr", {"Regions", "count", "total", "mean", "change"}, put_region};
	struct sheet *sheet = sheet_new(&options->terminal);
	unsigned top = options->top ?: USUAL_ROWS;

	put_verdict(sheet, diff, options->limit, top);
	if (diff->requests)
		put_requests(sheet, diff->requests, options->top ?: USUAL_ROWS / 2);
	put_runs(sheet, diff);
	put_table(sheet, diff, diff->locks, top, &locks);
	put_table(sheet, diff, diff->threads, top, &pools);
	put_table(sheet, diff, diff->regions, options->top ?: 2 * top, &regions);
	fputs(sheet->text->str, out);
	sheet_free(sheet);
}
