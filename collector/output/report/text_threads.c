/* Where the threads' time went. */
#include "output/report/text.h"

enum {

	REASONS_SHOWN = 2
};

/* The largest first, each as a share of the lifetime. Unexplained time is never passed over. */
static const char *reasons_of(struct sheet *sheet, const struct activity *activity)
{
	uint64_t left[WAIT_CLASS_COUNT];
	const char *text = "";

	memcpy(left, activity->blocked_ns, sizeof(left));
	for (int shown = 0; shown <= REASONS_SHOWN; shown++) {
		enum wait_class largest = WAIT_NONE;
		for (enum wait_class class = WAIT_NONE;
		     shown < REASONS_SHOWN && class < WAIT_CLASS_COUNT; class ++)
			if (left[class] > left[largest])
				largest = class;
		if (left[largest] <= activity->lifetime_ns / 200)
			break;
		if (shown == 0 && activity->state_ns[STATE_BLOCKED] - left[largest] <=
					  activity->lifetime_ns / 200)
			return wait_class_name(largest);
		text = sheet_join(
			sheet, text, ", ",
			sheet_format(sheet, "%s %s", wait_class_name(largest),
				     sheet_share(sheet, left[largest], activity->lifetime_ns)));
		left[largest] = 0;
	}
	return text;
}

static void put_activity(struct sheet *sheet, const char *label, const struct activity *activity)
{
	unsigned bar_width = sheet->terminal.width < 100   ? 6
			     : sheet->terminal.width < 130 ? 12
							   : 30;
	const char *shares[STATE_COUNT];

	for (int state = 0; state < STATE_COUNT; state++)
		shares[state] = sheet_estimate(
			sheet, activity->states_estimated,
			sheet_share(sheet, activity->state_ns[state], activity->lifetime_ns));
	sheet_row(
		sheet, sheet_format(sheet, "  %s", label),
		sheet_duration(sheet, activity->lifetime_ns),
		sheet_bar(sheet, bar_width, activity->state_ns, STATE_COUNT, activity->lifetime_ns),
		shares[STATE_RUNNING], shares[STATE_PREEMPTED],
		sheet_format(sheet, "%5s  %s", shares[STATE_BLOCKED], reasons_of(sheet, activity)));
	if (activity->spinning_ns > activity->lifetime_ns / 20)
		sheet_line(sheet,
			   "      %s of its time running was spent spinning on locks or yielding",
			   sheet_share(sheet, activity->spinning_ns,
				       activity->state_ns[STATE_RUNNING]));
}

static void put_pools(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const GPtrArray *pools = report->summary->pools;
	uint64_t rest_ns = 0;
	guint rest = 0;

	for (guint i = 0; i < pools->len; i++) {
		const struct pool_row *pool = pools->pdata[i];
		const char *label = sheet_cut(sheet, text_pool(report, pool), 24);
		/* A line to say that one row was left out would be no shorter than the row. */
		if (i >= report->rows && (report->options->top || pools->len > report->rows + 1)) {
			rest += pool->thread_count;
			rest_ns += pool->activity.state_ns[STATE_RUNNING];
			continue;
		}
		if (pool->thread_count > 1)
			label = sheet_format(sheet, "%s ×%u", label, pool->thread_count);
		put_activity(sheet, label, &pool->activity);
	}
	sheet_more(sheet, rest, "thread",
		   sheet_format(sheet, "running for %s", sheet_duration(sheet, rest_ns)));
}

static void put_threads(const struct text_report *report)
{
	g_autoptr(GPtrArray) threads = summary_busiest_threads(report->summary, report->rows);

	for (guint i = 0; i < threads->len; i++) {
		const struct thread_row *thread = threads->pdata[i];
		put_activity(report->sheet, text_thread(report, thread->index), &thread->activity);
	}
	sheet_more(report->sheet, report->summary->threads->len - threads->len, "thread", "");
}

static const char *heading_of(struct sheet *sheet, enum thread_state state, const char *name)
{
	return sheet_join(sheet, sheet_shade(sheet, state, 1), " ",
			  sheet_styled(sheet, STYLE_FAINT, name));
}

void text_threads(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	if (report->summary->threads->len == 0)
		return;

	sheet_table(sheet, "LrlrrL");
	sheet_row(sheet, "Threads", "time", "", heading_of(sheet, STATE_RUNNING, "running"),
		  heading_of(sheet, STATE_PREEMPTED, "preempted"),
		  heading_of(sheet, STATE_BLOCKED, "blocked, and on what"));
	if (report->options->per_thread)
		put_threads(report);
	else
		put_pools(report);
	sheet_table_end(sheet);
}
