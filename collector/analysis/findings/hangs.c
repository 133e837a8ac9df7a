/*
 * A process hangs if, until it was stopped, each of its threads waited for another with no timeout.
 * Unlike a deadlock, that needs no owner: it is also seen on semaphores, futexes and conditions.
 */
#include "analysis/findings/detector.h"
#include "timeline/gaps.h"

#include <string.h>

enum {
	LEAST_HANG_NS = 250000000,
};

struct standstill {
	uint64_t key;        /* the process */
	uint64_t since;      /* when the last of its threads did anything */
	uint64_t end;        /* when it was stopped */
	uint64_t seen_until; /* that, or when its last pause began */
	uint32_t waiting;
	bool has_ticker, has_work;
};

/* In a pause, unless that lasted until the program was stopped, it was free to end by itself. */
static bool has_finished_unseen(const struct summary *summary, const struct thread_row *thread)
{
	return thread->seen_until < thread->end &&
	       (trace_run(summary->trace)->ending == ENDING_EXIT ||
		gaps_recorded_between(summary->gaps, thread->seen_until, summary->totals.to));
}

/* One that ends while its thread is still to be seen was only cut by a pause. */
static const struct last_wait *last_wait_of(const struct search *search,
					    const struct thread_row *thread)
{
	const struct last_wait *wait =
		&evidence_of_thread(search->evidence, thread->index)->last_wait;
	bool lasted = wait->call != CALL_none && wait->instance.end >= thread->seen_until;

	return lasted && !has_finished_unseen(search->summary, thread) ? wait : NULL;
}

/* One that lives on timers gets the others nowhere, once it has stopped waking them. */
static bool only_ticks(const struct search *search, const struct thread_row *thread)
{
	return evidence_of_thread(search->evidence, thread->index)->timer_ns >=
	       thread->activity.lifetime_ns / 10 * 9;
}

static int compare_places(const struct search *search, const struct last_wait *a,
			  const struct last_wait *b)
{
	const struct frame *left = definitions_site(search->definitions, a->stack),
			   *right = definitions_site(search->definitions, b->stack);
	return compare_numbers(a->call, b->call) ?: strcmp(left->function, right->function) ?: compare_numbers(left->line, right->line);
}

/* Joins only wait for the others, so they come last. */
static int by_interest(const void *left, const void *right, void *search)
{
	const struct last_wait *a = *(void *const *)left, *b = *(void *const *)right;
	return (a->class == WAIT_JOIN) - (b->class == WAIT_JOIN)
		       ?: compare_places(search, a, b) ?: compare_numbers(a->instance.thread_index, b->instance.thread_index);
}

static void count_places(const struct search *search, const GPtrArray *waits,
			 struct hang_place *places)
{
	for (guint i = 0, place = 0; i < waits->len; i++) {
		const struct last_wait *wait = waits->pdata[i];
		if (i && compare_places(search, wait, waits->pdata[i - 1]) != 0)
			place++;
		if (place == HANG_PLACES)
			return;
		places[place] = (struct hang_place){wait->call, wait->stack,
						    places[place].thread_count + 1};
	}
}

static uint64_t length_of(const struct search *search, const struct standstill *standstill)
{
	return gaps_recorded_between(search->summary->gaps, standstill->since, standstill->end);
}

static void add_hang(struct search *search, const struct standstill *standstill)
{
	const GPtrArray *threads = search->summary->all_threads;
	g_autoptr(GPtrArray) waits = g_ptr_array_new();

	for (guint i = 0; i < threads->len; i++) {
		const struct thread_row *thread = threads->pdata[i];
		if (thread->process == standstill->key && last_wait_of(search, thread))
			g_ptr_array_add(waits, (void *)last_wait_of(search, thread));
	}
	g_ptr_array_sort_with_data(waits, by_interest, search);

	const struct last_wait *first = waits->pdata[0];
	const char *name =
		definitions_process(search->definitions, (uint32_t)standstill->key)->name;
	struct finding *finding =
		suspect_add(search, FINDING_HANG, name, first->stack, first->instance);
	finding->burden = NEEDS_NOTHING;
	finding->hang = (struct hang_details){.ns = length_of(search, standstill),
					      .unseen_ns = standstill->end - standstill->seen_until,
					      .thread_count = waits->len,
					      .beside_tickers = standstill->has_ticker};
	count_places(search, waits, finding->hang.places);
	finding->delay_ns = finding->hang.ns * waits->len;
}

uint64_t detect_hangs(struct search *search)
{
	const struct summary *summary = search->summary;
	g_autoptr(GHashTable) processes = pair_table_new(g_free);

	/* At the end of a window, the waits may have been about to end. */
	if (summary->totals.to < trace_end_time(summary->trace))
		return 0;
	for (guint i = 0; i < summary->all_threads->len; i++) {
		const struct thread_row *thread = summary->all_threads->pdata[i];
		const struct last_wait *wait = last_wait_of(search, thread);
		struct standstill *process =
			pair_table_entry(processes, thread->process, sizeof *process);
		bool ticks = !wait && only_ticks(search, thread);
		process->since = MAX(
			process->since,
			wait    ? wait->instance.begin
			: ticks ? evidence_of_thread(search->evidence, thread->index)->last_handover
				: thread->end);
		process->has_ticker |= ticks;
		process->has_work |= wait && !wait->idle && wait->class != WAIT_JOIN;
		process->end = MAX(process->end, thread->end);
		process->seen_until = MAX(process->seen_until, thread->seen_until);
		process->waiting += wait != NULL;
	}

	/* Among several processes, a lone thread is more likely an idle worker. */
	uint32_t least_threads = g_hash_table_size(processes) > 1 ? 2 : 1, found = 0;
	uint64_t longest = 0;
	g_autoptr(GList) all = g_hash_table_get_keys(processes);
	for (GList *link = all; link && found < MOST_SUSPECTS; link = link->next) {
		const struct standstill *process = link->data;
		if (process->waiting < least_threads ||
		    (process->has_ticker && !process->has_work) ||
		    length_of(search, process) < LEAST_HANG_NS)
			continue;
		add_hang(search, process);
		longest = MAX(longest, length_of(search, process));
		found++;
	}
	return longest;
}
