/* Whether the matched rows got worse. */
#include "analysis/diff.h"

#include <math.h>
#include <signal.h>

/* A change is noise unless it costs this share of the new run, and this much time. */
#define NOISE_SHARE 0.01
#define NOISE_NS 2e6
/* Fewer operations than this say nothing about how much work a run did. */
#define FEWEST_OPERATIONS 20

double diff_rate(const struct summary *summary, uint64_t amount)
{
	return (double)amount * 1e9 / (double)MAX(summary->totals.recorded_ns, 1);
}

double diff_change(double old, double new)
{
	return old > 0 ? new / old - 1 : new > 0 ? INFINITY : 0;
}

uint64_t diff_lock_wait_ns(const struct summary *summary)
{
	uint64_t ns = 0;
	for (guint i = 0; summary->locks && i < summary->locks->len; i++)
		ns += ((const struct lock_row *)summary->locks->pdata[i])->wait_ns;
	return summary->locks ? ns : UNMEASURED;
}

/* `change`, if it is a rise that accounts for enough of `new_ns` to matter. */
static double above_noise(const struct diff *diff, double change, uint64_t new_ns)
{
	if (change <= 0)
		return 0;
	double cost_ns = (double)new_ns * (1 - 1 / (1 + change));
	return cost_ns >= fmax(NOISE_NS, NOISE_SHARE * (double)diff->new->totals.recorded_ns)
		       ? change
		       : 0;
}

/*
 * A longer run raises only the total, a faster one only the rate, and batching only the wait for
 * each acquisition. Real trouble raises at least two, so the middle one of the three decides.
 */
static double lock_worsening(const struct diff *diff, const struct lock_row *old,
			     const struct lock_row *new)
{
	double total = diff_change((double)old->wait_ns, (double)new->wait_ns);
	double rate =
		diff_change(diff_rate(diff->old, old->wait_ns), diff_rate(diff->new, new->wait_ns));
	double each = diff_change((double)old->wait_ns / (double)MAX(old->acquisitions, 1),
				  (double)new->wait_ns / (double)MAX(new->acquisitions, 1));
	return above_noise(diff, fmax(fmin(total, rate), fmin(fmax(total, rate), each)),
			   new->wait_ns);
}

/* Locks that are new are weighed together against those that are gone: one may have been renamed.
 */
static void judge_locks(const struct diff *diff)
{
	struct lock_row added = {0}, removed = {0};

	for (guint i = 0; i < diff->locks->len; i++) {
		struct diff_row *row = diff->locks->pdata[i];
		const struct lock_row *alone = row->old ?: row->new;
		struct lock_row *sum = row->old ? &removed : &added;
		if (row->old && row->new) {
			row->worsening = lock_worsening(diff, row->old, row->new);
		} else {
			sum->wait_ns += alone->wait_ns;
			sum->acquisitions += alone->acquisitions;
		}
	}
	double worsening = lock_worsening(diff, &removed, &added);
	for (guint i = 0; i < diff->locks->len; i++) {
		struct diff_row *row = diff->locks->pdata[i];
		if (!row->old)
			row->worsening = above_noise(diff, worsening,
						     ((const struct lock_row *)row->new)->wait_ns);
	}
}

/* One that encloses others for the whole run only tells how long the run was. */
static bool frames_the_run(const struct summary *summary, const struct region_row *region)
{
	return region->self_ns < region->total_ns &&
	       region->total_ns / region->count > summary->totals.recorded_ns / 10 * 9;
}

static void judge_regions(const struct diff *diff)
{
	for (guint i = 0; i < diff->regions->len; i++) {
		struct diff_row *row = diff->regions->pdata[i];
		const struct region_row *old = row->old, *new = row->new;
		if (!old || !new || !old->count || !new->count ||
		    (frames_the_run(diff->old, old) && frames_the_run(diff->new, new)))
			continue;
		row->worsening =
			above_noise(diff,
				    diff_change((double)old->total_ns / (double)old->count,
						(double)new->total_ns / (double)new->count),
				    new->total_ns);
	}
}

static double operations_of(const struct summary *summary)
{
	uint64_t count = 0;

	for (guint i = 0; summary->locks && i < summary->locks->len; i++)
		count += ((const struct lock_row *)summary->locks->pdata[i])->acquisitions;
	for (guint i = 0; summary->regions && i < summary->regions->len; i++)
		count += ((const struct region_row *)summary->regions->pdata[i])->count;
	return (double)count;
}

static void judge_wall_time(struct diff *diff)
{
	double operations = operations_of(diff->old);
	uint64_t old_ns = diff->old->totals.recorded_ns, new_ns = diff->new->totals.recorded_ns;

	bool as_many = fabs(diff_change(operations, operations_of(diff->new))) <= 0.01;

	diff->same_work = as_many && operations >= FEWEST_OPERATIONS;
	/* With too few to count work by, the time is all there is to compare. */
	if (as_many)
		diff->wall_worsening =
			above_noise(diff, diff_change((double)old_ns, (double)new_ns), new_ns);
}

static double waiting_moved(const struct diff *diff, const struct diff_row *row)
{
	const struct lock_row *old = row->old, *new = row->new;
	return fabs(diff_rate(diff->old, old ? old->wait_ns : 0) -
		    diff_rate(diff->new, new ? new->wait_ns : 0));
}

static int by_change(const void *left, const void *right, void *diff)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;
	double first = waiting_moved(diff, a), second = waiting_moved(diff, b);
	return (b->worsening > 0) - (a->worsening > 0) ?: (first < second) - (first > second);
}

static void warn_of_run(struct diff *diff, const struct summary *summary)
{
	g_autoptr(GPtrArray) warnings = summary_warnings(summary);
	const char *name = trace_name(summary->trace);

	for (guint i = 0; i < warnings->len; i++)
		g_ptr_array_add(diff->warnings,
				g_strdup_printf("%s: %s", name, (char *)warnings->pdata[i]));
	if (!summary->locks)
		g_ptr_array_add(
			diff->warnings,
			g_strdup_printf("%s: Locks were not recorded, so they are not compared.",
					name));
}

/* A service is ended by a signal, which some runtimes turn into a status as shells do. */
static bool were_stopped_alike(const struct run *old, const struct run *new)
{
	int signal = old->ending_code - (old->ending == ENDING_EXIT ? 128 : 0);

	return old->ending == new->ending && old->ending_code == new->ending_code &&
	       (signal == SIGTERM || signal == SIGINT);
}

static bool ran_on(const struct summary *summary)
{
	const struct thread_row *first = summary_thread(summary, 0);

	return first && !first->exited;
}

static char *why_unfinished(const struct summary *summary, const struct summary *compared)
{
	const struct trace *trace = summary->trace, *other = compared->trace;
	const struct run *run = trace_run(trace);
	g_autofree char *failure = run_describe_failure(run);

	if (!trace_is_complete(trace))
		return g_strdup(trace_damage(trace));
	if (run->is_cut_short)
		return g_strdup_printf("the recording of %s ended early", trace_name(trace));
	if (failure && !were_stopped_alike(run, trace_run(other)))
		return g_strdup_printf("the program in %s %s", trace_name(trace), failure);
	if (run->has_crashed_child && !trace_run(other)->has_crashed_child)
		return g_strdup_printf("a child process in %s crashed", trace_name(trace));
	if (ran_on(summary) && !ran_on(compared) && !summary_served(summary) &&
	    summary->totals.to >= trace_end_time(trace))
		return g_strdup_printf("the program in %s ran on after its recording",
				       trace_name(trace));
	return NULL;
}

static void find_obstacle(struct diff *diff)
{
	const struct summary *old = diff->old, *new = diff->new;

	diff->obstacle = why_unfinished(new, old) ?: why_unfinished(old, new);
	if (diff->obstacle)
		diff->is_unfinished = true;
	else if (!old->activity.lifetime_ns || !new->activity.lifetime_ns)
		diff->obstacle = g_strdup("one of them recorded no thread's time");
	else if (!old->locks != !new->locks)
		diff->obstacle = g_strdup("only one of them recorded locks");
	else if (summary_served(old) && !summary_served(new))
		diff->obstacle = g_strdup("the new run answered next to no requests");
}

struct diff *diff_of(const struct summary *old, const struct summary *new)
{
	struct diff *diff = g_new(struct diff, 1);

	*diff = (struct diff){
		.old = old,
		.new = new,
		.locks = diff_match_locks(old, new),
		.threads = diff_match_pools(old, new),
		.regions = diff_match_regions(old, new),
		.requests = diff_requests_of(old, new),
		.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	find_obstacle(diff);
	if (!diff->is_unfinished && !diff->requests)
		judge_wall_time(diff);
	if (diff->locks && !diff->requests)
		judge_locks(diff);
	if (diff->locks)
		g_ptr_array_sort_with_data(diff->locks, by_change, diff);
	if (diff->regions)
		judge_regions(diff);
	warn_of_run(diff, old);
	warn_of_run(diff, new);
	if (summary_usable_cores(old) != summary_usable_cores(new))
		g_ptr_array_add(
			diff->warnings,
			g_strdup_printf(
				"The runs could use different numbers of cores: %.4g, then %.4g.",
				summary_usable_cores(old), summary_usable_cores(new)));
	return diff;
}

void diff_free(struct diff *diff)
{
	g_clear_pointer(&diff->locks, g_ptr_array_unref);
	g_clear_pointer(&diff->regions, g_ptr_array_unref);
	g_clear_pointer(&diff->requests, diff_requests_free);
	g_ptr_array_unref(diff->threads);
	g_ptr_array_unref(diff->warnings);
	g_free(diff->obstacle);
	g_free(diff);
}
