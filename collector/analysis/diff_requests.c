/*
 * Servers are compared by their requests. Their runs are as long as the load was, and one that
 * serves more has more waiting in all.
 */
#include "analysis/diff.h"

#include <math.h>

/* With this much more throughput, requests that take longer are only more at a time. */
#define NOTABLE_GAIN 0.05
/* The slowest requests differ much from run to run. */
#define NOTABLE_TAIL_RISE 1.0
#define NOISE_SHARE 0.05

double diff_request_mean(const struct request_row *row)
{
	return (double)row->total_ns / (double)row->lengths.count;
}

static void wait_free(void *pointer)
{
	g_free(((struct diff_wait *)pointer)->name);
	g_free(pointer);
}

static void add_waits(GPtrArray *waits, const struct summary *summary, bool is_new)
{
	const struct request_row *row = summary_served(summary);

	for (guint i = 0; i < row->parts->len; i++) {
		const struct request_part *part =
			&g_array_index(row->parts, struct request_part, i);
		const char *function = summary_site(summary, part->stack)->function;
		g_autofree char *name =
			part->activity == REQUEST_WAITING && part->stack
				? g_strdup_printf("%s in %s", call_info(part->call)->name, function)
				: g_strdup(request_part_kind(part));
		guint place = 0;
		while (place < waits->len &&
		       !g_str_equal(((struct diff_wait *)waits->pdata[place])->name, name))
			place++;
		if (place == waits->len)
			g_ptr_array_add(waits,
					g_memdup2(&(struct diff_wait){g_steal_pointer(&name)},
						  sizeof(struct diff_wait)));
		struct diff_wait *wait = waits->pdata[place];
		*(is_new ? &wait->new_ns : &wait->old_ns) +=
			(double)part->ns / (double)row->lengths.count;
	}
}

static int most_moved_first(const void *left, const void *right)
{
	const struct diff_wait *a = *(void *const *)left, *b = *(void *const *)right;
	double first = fabs(a->new_ns - a->old_ns), second = fabs(b->new_ns - b->old_ns);

	return (first < second) - (first > second);
}

/* Then its rate is all that it can do, and requests queue in sockets, where they are not timed. */
static bool is_saturated(const struct summary *summary, const struct request_row *row)
{
	g_autoptr(GList) threads = g_hash_table_get_keys(row->threads);

	for (GList *link = threads; link; link = link->next)
		if (summary_busy_share(row, summary_thread(summary, GPOINTER_TO_UINT(link->data))) >
		    SATURATED)
			return true;
	return false;
}

struct diff_requests *diff_requests_of(const struct summary *before, const struct summary *after)
{
	const struct request_row *old = summary_served(before), *new = summary_served(after);

	if (!old || !new)
		return NULL;
	struct diff_requests *requests = g_new(struct diff_requests, 1);
	*requests = (struct diff_requests){old, new, g_ptr_array_new_with_free_func(wait_free)};
	add_waits(requests->waits, before, false);
	add_waits(requests->waits, after, true);
	g_ptr_array_sort(requests->waits, most_moved_first);
	if (diff_change(request_rate(old), request_rate(new)) >= NOTABLE_GAIN &&
	    diff_request_mean(new) / diff_request_mean(old) <=
		    request_rate(new) / request_rate(old) * (1 + 4 * NOTABLE_GAIN))
		return requests;
	if (is_saturated(after, new))
		requests->rate_worsening =
			fmax(diff_change(request_rate(new), request_rate(old)), 0);
	double tail = diff_change((double)histogram_percentile(&old->lengths, 0.99),
				  (double)histogram_percentile(&new->lengths, 0.99));
	requests->mean_worsening =
		fmax(diff_change(diff_request_mean(old), diff_request_mean(new)), 0);
	requests->tail_worsening =
		tail >= NOTABLE_TAIL_RISE && requests->mean_worsening >= NOISE_SHARE ? tail : 0;
	return requests;
}

void diff_requests_free(struct diff_requests *requests)
{
	g_ptr_array_unref(requests->waits);
	g_free(requests);
}
