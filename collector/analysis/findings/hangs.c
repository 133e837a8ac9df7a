/*
 * A process hangs if, until it was stopped, each of its threads waited for another with no timeout.
 * Unlike a deadlock, that needs no owner: it is also seen on semaphores, futexes and conditions.
 */
#include "analysis/findings/inquiry.h"

#include <string.h>

enum {
	LEAST_HANG_NS = 250000000,
	PLACES_NAMED = 3,
};

struct standstill {
	uint64_t key;   /* the process */
	uint64_t since; /* when the last of its threads did anything */
	uint64_t end;   /* when it was stopped */
	uint32_t waiting;
};

bool wait_could_hang(const struct wait *wait)
{
	return wait->unfinished && !wait->timeout_ns && wait->class >= WAIT_LOCK &&
	       wait->class <= WAIT_JOIN && call_info(wait->call)->role != ROLE_CHILD_WAIT;
}

/* One that ends before its thread does was only cut by a gap in the recording. */
static const struct last_wait *last_wait_of(const struct inquiry *inquiry,
					    const struct thread_row *thread)
{
	const struct last_wait *wait =
		g_hash_table_lookup(inquiry->last_waits, &(uint64_t){thread->index});
	return wait && wait->instance.end >= thread->end ? wait : NULL;
}

static int compare_places(const struct inquiry *inquiry, const struct last_wait *a,
			  const struct last_wait *b)
{
	const struct frame *left = definitions_site(inquiry->definitions, a->stack),
			   *right = definitions_site(inquiry->definitions, b->stack);
	return compare_numbers(a->call, b->call) ?: strcmp(left->function, right->function) ?: compare_numbers(left->line, right->line);
}

/* Joins only wait for the others, so they come last. */
static int by_interest(const void *left, const void *right, void *inquiry)
{
	const struct last_wait *a = *(void *const *)left, *b = *(void *const *)right;
	return (a->class == WAIT_JOIN) - (b->class == WAIT_JOIN)
		       ?: compare_places(inquiry, a, b) ?: compare_numbers(a->key, b->key);
}

static void say_places(GString *text, const struct inquiry *inquiry, const GPtrArray *waits)
{
	for (guint i = 0, places = 0, count; i < waits->len; i += count, places++) {
		const struct last_wait *wait = waits->pdata[i];
		if (places == PLACES_NAMED) {
			g_string_append_printf(text, "; and %u more", waits->len - i);
			return;
		}
		for (count = 1; i + count < waits->len; count++)
			if (compare_places(inquiry, wait, waits->pdata[i + count]) != 0)
				break;
		g_string_append_printf(text, "%s%u in %s at ", i ? "; " : "", count,
				       call_info(wait->call)->name);
		say_frame(text, definitions_site(inquiry->definitions, wait->stack));
	}
}

static void add_hang(struct inquiry *inquiry, const struct standstill *standstill)
{
	const GPtrArray *threads = inquiry->summary->all_threads;
	g_autoptr(GPtrArray) waits = g_ptr_array_new();

	for (guint i = 0; i < threads->len; i++) {
		const struct thread_row *thread = threads->pdata[i];
		if (thread->process == standstill->key && last_wait_of(inquiry, thread))
			g_ptr_array_add(waits, (void *)last_wait_of(inquiry, thread));
	}
	g_ptr_array_sort_with_data(waits, by_interest, inquiry);

	const struct last_wait *first = waits->pdata[0];
	const char *name =
		definitions_process(inquiry->definitions, (uint32_t)standstill->key)->name;
	struct finding *finding =
		inquiry_add(inquiry, FINDING_HANG, name, first->stack, first->instance);
	GString *text = g_string_new(NULL);
	g_string_append_printf(text, "%s seems to hang: for its last ", name);
	say_duration(text, standstill->end - standstill->since);
	g_string_append(text, ", every thread waited with no timeout: ");
	say_places(text, inquiry, waits);
	g_string_append_c(text, '.');
	finding->text = g_string_free(text, false);
	finding->delay_ns = (standstill->end - standstill->since) * waits->len;
}

uint64_t find_hangs(struct inquiry *inquiry)
{
	const struct summary *summary = inquiry->summary;
	g_autoptr(GHashTable) processes = pair_table_new(g_free);

	/* At the end of a window, the waits may have been about to end. */
	if (summary->totals.to < trace_end_time(summary->trace))
		return 0;
	for (guint i = 0; i < summary->all_threads->len; i++) {
		const struct thread_row *thread = summary->all_threads->pdata[i];
		const struct last_wait *wait = last_wait_of(inquiry, thread);
		struct standstill *process =
			pair_table_entry(processes, thread->process, sizeof *process);
		process->since = MAX(process->since, wait ? wait->instance.begin : thread->end);
		process->end = MAX(process->end, thread->end);
		process->waiting += wait != NULL;
	}

	/* Among several processes, a lone thread is more likely an idle worker. */
	uint32_t least_threads = g_hash_table_size(processes) > 1 ? 2 : 1, found = 0;
	uint64_t longest = 0;
	g_autoptr(GList) all = g_hash_table_get_keys(processes);
	for (GList *link = all; link && found < MOST_SUSPECTS; link = link->next) {
		const struct standstill *process = link->data;
		if (process->waiting < least_threads ||
		    process->end - process->since < LEAST_HANG_NS)
			continue;
		add_hang(inquiry, process);
		longest = MAX(longest, process->end - process->since);
		found++;
	}
	return longest;
}
