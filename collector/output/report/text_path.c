/* The critical path, and parallelism over time. */
#include "output/report/text.h"

#include <math.h>

/* One line that lists parts of the path, largest first. */
struct share_list {
	const struct text_report *report;
	const char *text;
	unsigned count;
};

static void add_share(struct share_list *list, const char *name, uint64_t ns)
{
	const struct text_report *report = list->report;
	struct sheet *sheet = report->sheet;
	uint64_t length_ns = report->analysis->critical_path->length_ns;
	unsigned top = report->options->top;

	if (top ? ns == 0 || list->count >= top : ns <= length_ns / 50)
		return;
	const char *text = sheet_join(sheet, list->text, ", ",
				      sheet_join(sheet, sheet_cut(sheet, name, 60), " ",
						 sheet_share(sheet, ns, length_ns)));
	if (!top && list->count && sheet_width_of(text) + TEXT_LEAD_WIDTH > sheet->terminal.width)
		list->count = G_MAXINT;
	if (list->count++ < G_MAXINT)
		list->text = text;
}

static void put_list(const struct share_list *list, const char *label)
{
	struct sheet *sheet = list->report->sheet;
	if (*list->text)
		sheet_paragraph(sheet, sheet_format(sheet, "  %-*s", TEXT_LEAD_WIDTH - 2, label),
				list->text);
}

static void put_activities(const struct text_report *report, const struct critical_path *path)
{
	static const char *const names[PATH_ACTIVITY_COUNT] = {
		[PATH_RUNNING] = "running",
		[PATH_PREEMPTED] = "waiting for a core",
		[PATH_SLEEP] = "asleep",
		[PATH_IO] = "in I/O",
		[PATH_UNKNOWN] = "blocked for no known cause",
		[PATH_PAUSED] = "not recorded",
	};
	struct sheet *sheet = report->sheet;
	const char *text = "";

	for (enum path_activity activity = 0; activity < PATH_ACTIVITY_COUNT; activity++)
		if (path->activity_ns[activity] > path->length_ns / 200)
			text = sheet_join(sheet, text, ", ",
					  sheet_join(sheet, names[activity], " ",
						     sheet_share(sheet, path->activity_ns[activity],
								 path->length_ns)));
	sheet_gap(sheet);
	sheet_paragraph(sheet, text_lead(report, "Critical path"), text);
}

static int by_self_time(const void *left, const void *right)
{
	const struct path_function *a = left, *b = right;
	return compare_numbers(b->self_ns, a->self_ns);
}

void text_critical_path(const struct text_report *report)
{
	const struct critical_path *path = report->analysis->critical_path;
	struct share_list threads = {report, "", 0}, locks = threads, functions = threads;
	if (!path || path->length_ns == 0)
		return;

	put_activities(report, path);
	for (guint i = 0; path->threads->len > 1 && i < path->threads->len; i++) {
		const struct path_thread *thread =
			&g_array_index(path->threads, struct path_thread, i);
		add_share(&threads, text_thread(report, thread->thread_index), thread->ns);
	}
	for (guint i = 0; i < path->locks->len; i++) {
		const struct path_lock *lock = &g_array_index(path->locks, struct path_lock, i);
		add_share(&locks, text_object(report, lock->object), lock->ns);
	}
	if (path->functions) {
		g_autoptr(GArray) sorted = g_array_copy(path->functions);
		g_array_sort(sorted, by_self_time);
		for (guint i = 0; i < sorted->len; i++) {
			const struct path_function *function =
				&g_array_index(sorted, struct path_function, i);
			add_share(&functions, text_function(report, function->function),
				  function->self_ns);
		}
	}
	put_list(&threads, "threads");
	put_list(&locks, "holding");
	put_list(&functions, "functions");
}

/* A full block stands for all usable cores. */
static const char *sparkline_of(const struct text_report *report, const GArray *slices)
{
	static const char *const blocks[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	static const char *const marks[] = {"_", ".", ".", "-", "-", "=", "=", "#", "#"};
	double cores =
		fmax(fmin(summary_usable_cores(report->summary), report->summary->threads->len), 1);
	GString *line = g_string_new(NULL);

	for (guint i = 0; i < slices->len; i++) {
		const struct parallelism_slice *slice =
			&g_array_index(slices, struct parallelism_slice, i);
		double running = (double)slice->state_ns[STATE_RUNNING] /
				 (double)MAX(slice->end - slice->begin, 1);
		int height = (int)round(8 * fmin(running / cores, 1));
		g_string_append(line, (report->sheet->terminal.unicode ? blocks : marks)[height]);
	}
	return sheet_styled(report->sheet, STYLE_GREEN,
			    sheet_keep(report->sheet, g_string_free(line, FALSE)));
}

static void put_balance(const struct text_report *report, const struct load_balance *pool)
{
	struct sheet *sheet = report->sheet;

	sheet_paragraph(sheet, sheet_format(sheet, "  %-*s", TEXT_LEAD_WIDTH - 2, "balance"),
			sheet_format(sheet, "%.0f%% among %u threads: %s ran %s, the least busy %s",
				     100 * pool->balance, pool->thread_count,
				     text_thread(report, pool->busiest_index),
				     sheet_duration(sheet, pool->max_ns),
				     sheet_duration(sheet, pool->min_ns)));
}

void text_parallelism(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct parallelism *parallelism = report->analysis->parallelism;
	uint64_t running_ns = report->summary->activity.state_ns[STATE_RUNNING];
	if (!parallelism || report->summary->threads->len < 2)
		return;

	sheet_paragraph(sheet, text_lead(report, "Parallelism"),
			sheet_format(sheet, "%s  on average %.2f running, %.2f runnable",
				     sparkline_of(report, parallelism->slices),
				     parallelism->average, parallelism->average_runnable));
	for (guint i = 0; i < MIN(parallelism->pools->len, text_minor_rows(report)); i++) {
		const struct load_balance *pool =
			&g_array_index(parallelism->pools, struct load_balance, i);
		if (report->options->top || pool->mean_ns * pool->thread_count > running_ns / 10)
			put_balance(report, pool);
	}
}
