/* The critical path, and parallelism over time. */
#include "output/report/text.h"

#include <math.h>

struct part {
	const char *name;
	uint64_t ns;
};

/* Parts of the path, where those of one name add up: a pool's threads, an array's locks. */
struct parts {
	GPtrArray *list;
	GHashTable *by_name;
};

static struct parts parts_new(void)
{
	return (struct parts){g_ptr_array_new_with_free_func(g_free),
			      g_hash_table_new(g_str_hash, g_str_equal)};
}

static void parts_add(struct parts *parts, const char *name, uint64_t ns)
{
	struct part *part = g_hash_table_lookup(parts->by_name, name);

	if (!part) {
		part = g_new0(struct part, 1);
		part->name = name;
		g_hash_table_insert(parts->by_name, (void *)name, part);
		g_ptr_array_add(parts->list, part);
	}
	part->ns += ns;
}

static int by_time(const void *left, const void *right)
{
	const struct part *a = *(void *const *)left, *b = *(void *const *)right;
	return compare_numbers(b->ns, a->ns);
}

/* The largest that fit on a line, or as many as --top says. Frees the parts. */
static void put_parts(const struct text_report *report, const char *label, struct parts parts)
{
	struct sheet *sheet = report->sheet;
	uint64_t length_ns = path_recorded_ns(report->analysis->critical_path);
	unsigned top = report->options->top;
	const char *text = "";

	g_ptr_array_sort(parts.list, by_time);
	for (guint i = 0; i < parts.list->len; i++) {
		const struct part *part = parts.list->pdata[i];
		const char *item =
			sheet_join(sheet, sheet_cut(sheet, sheet_name(sheet, part->name), 60), " ",
				   sheet_share(sheet, MIN(part->ns, length_ns), length_ns));
		const char *longer = sheet_join(sheet, text, ", ", item);
		bool fits =
			i == 0 || TEXT_LEAD_WIDTH + sheet_width_of(longer) <= sheet->terminal.width;
		if (top ? i == top || part->ns == 0 : !fits || part->ns <= length_ns / 50)
			break;
		text = longer;
	}
	if (*text)
		sheet_paragraph(sheet, sheet_format(sheet, "  %-*s", TEXT_LEAD_WIDTH - 2, label),
				text);
	g_hash_table_unref(parts.by_name);
	g_ptr_array_unref(parts.list);
}

static void put_activities(const struct text_report *report, const struct critical_path *path)
{
	static const char *const names[PATH_PAUSED] = {
		[PATH_RUNNING] = "running",
		[PATH_PREEMPTED] = "waiting for a core",
		[PATH_SLEEP] = "asleep",
		[PATH_IO] = "in I/O",
		[PATH_UNKNOWN] = "blocked for no known cause",
	};
	struct sheet *sheet = report->sheet;
	const char *text = "";

	for (enum path_activity activity = 0; activity < PATH_PAUSED; activity++)
		if (path->activity_ns[activity] > path_recorded_ns(path) / 200)
			text = sheet_join(sheet, text, ", ",
					  sheet_join(sheet, names[activity], " ",
						     sheet_share(sheet, path->activity_ns[activity],
								 path_recorded_ns(path))));
	sheet_gap(sheet);
	sheet_paragraph(sheet, text_lead(report, "Critical path"), text);
}

static struct parts threads_of(const struct text_report *report, const GArray *threads)
{
	struct parts parts = parts_new();

	for (guint i = 0; report->summary->all_threads->len > 1 && i < threads->len; i++) {
		const struct path_thread *thread = &g_array_index(threads, struct path_thread, i);
		const struct thread_row *row =
			summary_thread(report->summary, thread->thread_index);
		bool pooled = row && row->pool && threads->len > 4 && !report->options->per_thread;
		parts_add(&parts,
			  pooled ? row->pool->label : text_thread(report, thread->thread_index),
			  thread->ns);
	}
	return parts;
}

static struct parts locks_of(const struct text_report *report, const GArray *locks)
{
	struct parts parts = parts_new();

	for (guint i = 0; i < locks->len; i++) {
		const struct path_lock *lock = &g_array_index(locks, struct path_lock, i);
		const struct lock_row *row = summary_lock(report->summary, lock->object);
		const struct object *object = definitions_object(report->definitions, lock->object);
		const char *name =
			row && !report->options->per_lock ? row->group->name : object->name;
		parts_add(&parts, sheet_keep(report->sheet, object_name_briefly(object, name)),
			  lock->ns);
	}
	return parts;
}

static struct parts functions_of(const struct text_report *report, const GArray *functions)
{
	struct parts parts = parts_new();

	for (guint i = 0; functions && i < functions->len; i++) {
		const struct path_function *function =
			&g_array_index(functions, struct path_function, i);
		if (!g_str_equal(function->function, PATH_NOT_RECORDED))
			parts_add(&parts, text_function(report, function->function),
				  function->self_ns);
	}
	return parts;
}

void text_critical_path(const struct text_report *report)
{
	/* A server's run is as long as its load, whatever it does. */
	if (report->analysis->findings->baseline.serves)
		return;
	const struct critical_path *path = report->analysis->critical_path;
	if (path->length_ns == path->activity_ns[PATH_PAUSED])
		return;

	put_activities(report, path);
	put_parts(report, "threads", threads_of(report, path->threads));
	put_parts(report, "holding", locks_of(report, path->locks));
	put_parts(report, "functions", functions_of(report, path->functions));
}

/* A full block stands for all usable cores, and ? for a pause. */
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
		double running =
			(double)slice->state_ns[STATE_RUNNING] / (double)MAX(slice->recorded_ns, 1);
		int height = (int)round(8 * fmin(running / cores, 1));
		g_string_append(line,
				slice->recorded_ns
					? (report->sheet->terminal.unicode ? blocks : marks)[height]
					: "?");
	}
	return sheet_styled(report->sheet, STYLE_GREEN,
			    sheet_keep(report->sheet, g_string_free(line, FALSE)));
}

static void put_balance(const struct text_report *report, const struct pool_row *pool)
{
	struct sheet *sheet = report->sheet;

	sheet_paragraph(sheet, sheet_format(sheet, "  %-*s", TEXT_LEAD_WIDTH - 2, "balance"),
			sheet_format(sheet, "%.0f%% among %u threads: %s ran %s, the least busy %s",
				     100 * pool_balance(pool), pool->thread_count,
				     text_thread(report, pool->busiest_index),
				     sheet_duration(sheet, pool->most_running_ns),
				     sheet_duration(sheet, pool->least_running_ns)));
}

void text_parallelism(const struct text_report *report)
{
	struct sheet *sheet = report->sheet;
	const struct parallelism *parallelism = report->analysis->parallelism;
	uint64_t running_ns = report->summary->activity.state_ns[STATE_RUNNING];
	if (report->summary->threads->len < 2)
		return;

	sheet_paragraph(sheet, text_lead(report, "Parallelism"),
			sheet_format(sheet, "%s  on average %.2f running, %.2f runnable",
				     sparkline_of(report, parallelism->slices),
				     parallelism->average, parallelism->average_runnable));
	for (guint i = 0; i < MIN(report->summary->pools->len, report->rows); i++) {
		const struct pool_row *pool = report->summary->pools->pdata[i];
		uint64_t floor_ns = report->options->top ? 0 : running_ns / 10;
		if (pool->thread_count > 1 && pool->activity.state_ns[STATE_RUNNING] > floor_ns)
			put_balance(report, pool);
	}
}
