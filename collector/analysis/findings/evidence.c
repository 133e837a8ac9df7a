#include "analysis/findings/evidence.h"

#include "analysis/findings/habits.h"

enum {
	/* Samples with no more than this many periods between them are one run. */
	RUN_GAP_PERIODS = 4
};

struct thread_evidence *evidence_thread_at(const struct evidence *evidence, uint32_t index)
{
	if (index >= evidence->threads->len)
		g_array_set_size(evidence->threads, index + 1);
	return &g_array_index(evidence->threads, struct thread_evidence, index);
}

struct object_evidence *evidence_object_at(const struct evidence *evidence, uint32_t object)
{
	if (object >= evidence->objects->len)
		g_array_set_size(evidence->objects, object + 1);
	return &g_array_index(evidence->objects, struct object_evidence, object);
}

static bool is_for_object(const struct wait *wait)
{
	return wait->class == WAIT_LOCK || wait->class == WAIT_BARRIER;
}

static void stop_waiting(struct evidence *evidence, uint32_t index)
{
	struct thread_evidence *thread = evidence_thread_at(evidence, index);

	evidence->active += thread->inactive;
	if (thread->queued_at)
		evidence_object_at(evidence, thread->queued_at)->waiters--;
	thread->waiting = thread->inactive = false;
	thread->queued_at = 0;
}

static void on_wait_begin(void *context, const struct wait *wait)
{
	struct evidence *evidence = context;
	struct thread_evidence *thread = evidence_thread_at(evidence, wait->thread->index);

	stop_waiting(evidence, wait->thread->index);
	habits_note_wait_begin(evidence, wait);
	/* The CPU time of an I/O call is work; that of a wrapped wait is not. */
	thread->waiting =
		wait->class != WAIT_IO && !wait->sampled && !call_is_the_kernels(wait->call);
	thread->inactive = wait->class != WAIT_LOCK;
	evidence->active -= thread->inactive;
	if (!is_for_object(wait) || !wait->object)
		return;
	thread->queued_at = wait->object;
	evidence_object_at(evidence, wait->object)->waiters++;
	evidence_object_at(evidence, wait->object)->was_waited_for = true;
	if (wait->class == WAIT_BARRIER)
		evidence->barrier = wait->object;
}

static struct waiting *add_wait(GHashTable *table, uint32_t key, const struct wait *wait)
{
	struct waiting *waiting = pair_table_entry(table, key, sizeof *waiting);
	uint64_t length = wait->end - wait->begin;

	waiting->many_threads |=
		waiting->count && waiting->worst.thread_index != wait->thread->index;
	waiting->count += wait->sampled ? wait->calls - 1 : 0;
	if (!waiting->count++ || length > waiting->worst.end - waiting->worst.begin)
		waiting->worst = (struct instance){wait->begin, wait->end, wait->thread->index};
	waiting->ns += length;
	waiting->class = wait->class;
	waiting->call = wait->call;
	waiting->is_sampled |= wait->sampled;
	if (wait->unfinished)
		waiting->unfinished_ns = MAX(waiting->unfinished_ns, length);
	return waiting;
}

static void add_at_stack(struct evidence *evidence, const struct wait *wait)
{
	struct waiting *waiting = add_wait(evidence->by_stack, wait->stack, wait);
	bool same = waiting->count == 1 || waiting->futex == wait->object;
	uint64_t waker = pair_key(wait->stack, wait->waker_index);

	waiting->futex = wait->class == WAIT_FUTEX && same ? wait->object : 0;
	if (g_hash_table_contains(evidence->waited_at, &waker))
		waiting->mutual_ns += wait->end - wait->begin;
	pair_table_entry(evidence->waited_at, pair_key(wait->stack, wait->thread->index),
			 sizeof(uint64_t));
}

static void add_timer(struct evidence *evidence, const struct wait *wait)
{
	struct waiting *waiting = add_wait(evidence->timers, wait->stack, wait);
	const struct hold *hold = timeline_first_hold(wait->thread);

	if (hold && waiting->worst.begin == wait->begin)
		waiting->held = hold->object;
}

static bool is_blocking(const struct wait *wait)
{
	bool is_for_file_lock =
		wait->call == CALL_flock || wait->call == CALL_fcntl || wait->call == CALL_lockf;

	return !wait->idle && wait->class != WAIT_LOCK && wait->class != WAIT_JOIN &&
	       wait->cause != CAUSE_TIMER &&
	       (wait->sampled || call_is_the_kernels(wait->call) || wait->cause == CAUSE_DEVICE ||
		is_for_file_lock || wait->call == CALL_getaddrinfo);
}

static bool could_hang(const struct wait *wait)
{
	return wait->unfinished && !wait->timeout_ns && wait->class >= WAIT_LOCK &&
	       wait->class <= WAIT_JOIN && call_info(wait->call)->role != ROLE_CHILD_WAIT;
}

static void on_wait(void *context, const struct wait *wait)
{
	struct evidence *evidence = context;
	uint32_t index = wait->thread->index;
	bool handed =
		wait->waker_index != NO_THREAD && wait->class != WAIT_JOIN && !is_for_object(wait);

	stop_waiting(evidence, index);
	if (could_hang(wait)) {
		struct last_wait *last = &evidence_thread_at(evidence, index)->last_wait;
		/* A pause cuts one wait into pieces. */
		bool goes_on =
			wait->carried && last->call == wait->call && last->stack == wait->stack;
		*last = (struct last_wait){
			{goes_on ? last->instance.begin : wait->begin, wait->end, index},
			wait->call,
			wait->class,
			wait->stack,
			wait->idle};
	} else {
		evidence_thread_at(evidence, index)->last_wait.call = CALL_none;
	}
	if (handed) {
		evidence_thread_at(evidence, wait->waker_index)->handovers++;
		evidence_thread_at(evidence, wait->waker_index)->last_handover = wait->wake_time;
	}
	if (wait->cause == CAUSE_TIMER ||
	    (wait->unfinished && (wait->timeout_ns || wait->class == WAIT_SLEEP)))
		evidence_thread_at(evidence, index)->timer_ns += wait->end - wait->begin;
	habits_note_wait(evidence, wait);
	if (wait->thread->selected &&
	    object_is_gil(definitions_object(evidence->definitions, wait->object))) {
		if (wait->for_gil)
			add_wait(evidence->by_object, wait->object, wait);
		return;
	}
	if (wait->thread->selected && is_blocking(wait))
		add_wait(evidence->blocking, wait->stack, wait);
	/* A poller for work is idle, and yet may be late for it. */
	if (wait->thread->selected && wait->cause == CAUSE_TIMER && wait->class != WAIT_LOCK &&
	    !wait->sampled)
		add_timer(evidence, wait);
	if (!wait->thread->selected || wait->idle)
		return;
	if (is_for_object(wait))
		add_wait(evidence->by_object, wait->object, wait);
	else if (handed || wait->class == WAIT_YIELD)
		add_at_stack(evidence, wait);
}

static uint32_t object_waited_for(const struct evidence *evidence,
				  const struct timeline_thread *thread)
{
	uint32_t wanted_before = 0;

	for (const struct hold *hold = timeline_first_hold(thread); hold;
	     hold = timeline_next_hold(hold)) {
		const struct object_evidence *waiters = evidence_object_at(evidence, hold->object);
		if (waiters->waiters)
			return hold->object;
		wanted_before = waiters->was_waited_for ? hold->object : wanted_before;
	}
	/* Those who queue for a lock at other times may just be off their cores. */
	return evidence_object_at(evidence, evidence->barrier)->waiters ? evidence->barrier
									: wanted_before;
}

static void add_sample(struct evidence *evidence, const struct timeline_thread *thread,
		       const struct event *event)
{
	const struct thread_evidence *state = evidence_thread_at(evidence, thread->index);
	uint64_t period = (uint64_t)MAX(event->value, 0);

	if (state->waiting || !thread->selected)
		return;
	struct sampled key = {
		.stack = event->stack,
		.object = object_waited_for(evidence, thread),
		.active = MIN(evidence->active + state->inactive, evidence->cores),
		.first = {excess(event->time, period), event->time, thread->index},
	};
	struct sampled *sampled = g_hash_table_lookup(evidence->samples, &key);
	if (!sampled)
		g_hash_table_add(evidence->samples, sampled = g_memdup2(&key, sizeof key));
	sampled->count++;
	sampled->ns += period;
	if (sampled->first.thread_index != thread->index)
		sampled->many_threads = true;
	else if (event->time <= sampled->first.end + RUN_GAP_PERIODS * period)
		sampled->first.end = event->time;
}

/* A thread that ran during a pause is not in the wait that the pause cut, even at the same place.
 */
static void note_cpu_time(struct thread_evidence *thread, const struct event *event)
{
	if (event->value_count <= USAGE_CPU_NS || event->values[USAGE_CPU_NS] == USAGE_UNKNOWN)
		return;
	if (event->flags & FLAG_CARRIED && event->values[USAGE_CPU_NS] > thread->cpu_ns)
		thread->last_wait.call = CALL_none;
	thread->cpu_ns = event->values[USAGE_CPU_NS];
}

static void on_event(void *context, const struct timeline_thread *thread, int cpu G_GNUC_UNUSED,
		     const struct event *event)
{
	if (event->kind == EVENT_SAMPLE)
		add_sample(context, thread, event);
	else if (event->kind == EVENT_USAGE)
		note_cpu_time(evidence_thread_at(context, thread->index), event);
	else if (event->kind == EVENT_CALL)
		evidence_thread_at(context, thread->index)->lowered_priority |=
			(event->call == CALL_nice || event->call == CALL_setpriority) &&
			event->value > 0;
	else /* also of a call that turned out to be no wait */
		stop_waiting(context, thread->index);
}

static void on_thread_start(void *context, const struct timeline_thread *thread,
			    const struct timeline_thread *creator)
{
	struct evidence *evidence = context;

	evidence->active++;
	habits_note_start(evidence, thread, creator);
	g_hash_table_add(evidence->live, (void *)thread);
}

static void on_thread_end(void *context, const struct timeline_thread *thread)
{
	stop_waiting(context, thread->index);
	((struct evidence *)context)->active--;
	g_hash_table_remove(((struct evidence *)context)->live, thread);
}

static guint sampled_hash(const void *key)
{
	const struct sampled *sampled = key;
	return hash_number(pair_key(sampled->stack, sampled->object << 8 ^ sampled->active));
}

static gboolean sampled_equal(const void *left, const void *right)
{
	const struct sampled *a = left, *b = right;
	return a->stack == b->stack && a->object == b->object && a->active == b->active;
}

struct evidence *evidence_new(const struct trace *trace)
{
	const struct run *run = trace_run(trace);
	struct evidence *evidence = g_new(struct evidence, 1);

	*evidence = (struct evidence){
		.by_object = pair_table_new(g_free),
		.by_stack = pair_table_new(g_free),
		.timers = pair_table_new(g_free),
		.blocking = pair_table_new(g_free),
		.futile = pair_table_new(g_free),
		.nested = pair_table_new(g_free),
		.inherited = pair_table_new(g_free),
		.live = g_hash_table_new(NULL, NULL),
		.definitions = trace_definitions(trace),
		.samples = g_hash_table_new_full(sampled_hash, sampled_equal, g_free, NULL),
		.threads = g_array_new(false, true, sizeof(struct thread_evidence)),
		.waited_at = pair_table_new(g_free),
		.objects = g_array_new(false, true, sizeof(struct object_evidence)),
	};
	for (guint i = 0; i < run->hosts->len; i++)
		evidence->cores += run_host(run, i)->usable_cpus;
	return evidence;
}

struct timeline_observer evidence_observer(struct evidence *evidence)
{
	return (struct timeline_observer){
		.context = evidence,
		.thread_start = on_thread_start,
		.thread_end = on_thread_end,
		.event = on_event,
		.event_kinds = EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_USAGE) |
			       EVENT_BIT(EVENT_WAIT_END) | EVENT_BIT(EVENT_CALL),
		.hold = habits_note_hold,
		.span = habits_note_span,
		.request = habits_note_request,
		.wait_begin = on_wait_begin,
		.wait = on_wait,
		.all_threads = true,
	};
}

void evidence_free(struct evidence *evidence)
{
	GHashTable *tables[] = {evidence->by_object, evidence->by_stack, evidence->samples,
				evidence->waited_at, evidence->timers,   evidence->blocking,
				evidence->futile,    evidence->nested,   evidence->inherited,
				evidence->live};

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_array_unref(evidence->threads);
	g_array_unref(evidence->objects);
	g_free(evidence);
}

const struct thread_evidence *evidence_of_thread(const struct evidence *evidence, uint32_t index)
{
	static const struct thread_evidence none;
	return index < evidence->threads->len ? evidence_thread_at(evidence, index) : &none;
}

const struct waiting *evidence_of_object(const struct evidence *evidence, uint32_t object)
{
	static const struct waiting none = {.worst.thread_index = NO_THREAD};
	const struct waiting *found = g_hash_table_lookup(evidence->by_object, &(uint64_t){object});
	return found ?: &none;
}

static int longest_first(const void *a, const void *b)
{
	const struct waiting *left = *(struct waiting *const *)a;
	const struct waiting *right = *(struct waiting *const *)b;
	return compare_numbers(right->ns, left->ns) ?: compare_numbers(left->key, right->key);
}

GPtrArray *waiting_by_time(GHashTable *table)
{
	GPtrArray *all = g_ptr_array_new();
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, table);
	for (gpointer waiting; g_hash_table_iter_next(&iterator, &waiting, NULL);)
		g_ptr_array_add(all, waiting);
	g_ptr_array_sort(all, longest_first);
	return all;
}
