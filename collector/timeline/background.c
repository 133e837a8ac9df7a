/*
 * The store that tells a ticker, a logger or a busy loop to stop is no event. But such a thread
 * ends within one turn of its loop after the real work has, which one with fixed work seldom does.
 *
 *   worker  ======================|            its exit is a stop, as is the start of a join
 *   ticker  - - - - - - - - - - - - |          ends one sleep later: background
 *   sweeper =======================|           ends with next to no more work: background
 *   writer  ==  ==  ==  ==  ==  ==  ==|        is woken for its work: fixed
 *   other   ============================|      has much left to do: fixed
 */
#include "timeline/background.h"

#include "base/numbers.h"
#include "symbols/frames.h"
#include "timeline/gaps.h"

/* The mean square of the turns of a loop, over the square of their mean. */
#define UNEVEN 1.25

enum {
	RECENT_RUNS = 8,
	/* A loop with less than this between two sleeps only looked at something. */
	EMPTY_TURN_NS = 10000,
	/* A busy loop does no more than one part in this many of its work after the stop. */
	OVERRUN_PART = 100,
	/* How long a thread may be kept from its core, as a part of its life. */
	DELAY_PART = 50,
	HOUSEKEEPER_PART = 500,
};

struct run_interval {
	uint64_t begin, end;
};

/* What a live thread has been seen to do. */
struct habits {
	uint64_t key; /* its index */
	uint64_t cpu_ns;
	struct run_interval runs[RECENT_RUNS]; /* a ring of its latest times on a core */
	uint32_t run_count;
	/* Its loop: the timers at the stack that has had most of them. */
	uint32_t timer_stack, timer_votes;
	uint64_t turns, empty_turns, timer_ns, turn_work_ns, period_ns, last_turn_end;
	double turn_work_squares;
	uint64_t locked_out_ns,
		locked_out_before; /* in waits for locks: in all, and up to this turn */
	uint64_t inputs;           /* wakes and transfers, other than for locks */
	uint64_t last_exchange, longest_alone_ns; /* of those, or of its own signals and posts */
	uint64_t awaited; /* the waits that it ended of threads that had work */
	uint32_t hot_stack, hot_votes;
	uint64_t last_join_end;
	bool waits_for_good; /* its last wait has no timeout, and did not end */
	struct stop {
		uint64_t time;
		uint32_t thread_index, entry_stack, hot_stack;
	} woken,        /* who cut its latest timer short */
		joiner; /* who waited on the semaphore that it last posted, as Python joins */
};

struct background_tracker {
	const struct definitions *definitions;
	GHashTable *threads; /* struct habits */
	struct habits *recent;
	GHashTable *stops; /* struct process_stop */
	GArray *gaps;
};

struct process_stop {
	uint64_t process;
	struct stop latest, at_semaphore;
	uint32_t semaphore;
};

static struct habits *habits_of(struct background_tracker *tracker, uint32_t index)
{
	if (!tracker->recent || tracker->recent->key != index)
		tracker->recent = pair_table_entry(tracker->threads, index, sizeof(struct habits));
	return tracker->recent;
}

static struct process_stop *stops_of(struct background_tracker *tracker, uint32_t process)
{
	return pair_table_entry(tracker->stops, process, sizeof(struct process_stop));
}

static void note_exchange(struct background_tracker *tracker, const struct timeline_thread *thread,
			  uint64_t time, bool is_input)
{
	struct habits *habits = habits_of(tracker, thread->index);
	uint64_t alone_ns = gaps_recorded_between(tracker->gaps,
						  MAX(habits->last_exchange, thread->start), time);

	habits->longest_alone_ns = MAX(habits->longest_alone_ns, alone_ns);
	habits->last_exchange = time;
	habits->inputs += is_input;
}

/* Boyer and Moore's vote, which finds a majority in constant space. True if `value` now leads. */
static bool vote(uint32_t *leader, uint32_t *votes, uint32_t value)
{
	if (!*votes)
		*leader = value;
	*votes += *leader == value ? 1 : UINT32_MAX;
	return *leader == value;
}

static void on_span(void *context, const struct span *span)
{
	if (span->state != STATE_RUNNING)
		return;
	struct habits *habits = habits_of(context, span->thread->index);
	struct run_interval *last = &habits->runs[(habits->run_count - 1) % RECENT_RUNS];
	habits->cpu_ns += span->end - span->begin;
	if (habits->run_count && last->end == span->begin)
		last->end = span->end;
	else
		habits->runs[habits->run_count++ % RECENT_RUNS] =
			(struct run_interval){span->begin, span->end};
}

/* Its conditions are a lock, and hand over no work. */
static bool is_gil(const struct background_tracker *tracker, uint32_t object)
{
	return object_is_gil(definitions_object(tracker->definitions, object));
}

static void on_event(void *context, const struct timeline_thread *thread, G_GNUC_UNUSED int cpu,
		     const struct event *event)
{
	struct habits *habits = habits_of(context, thread->index);
	enum call_role role = call_info(event->call)->role;
	if (event->kind == EVENT_SAMPLE)
		vote(&habits->hot_stack, &habits->hot_votes, event->stack);
	else if (role == ROLE_SEMAPHORE_WAIT && event->result == RESULT_OK)
		note_exchange(context, thread, event->time, true);
	else if (role == ROLE_SEMAPHORE_POST || ((role == ROLE_SIGNAL || role == ROLE_BROADCAST) &&
						 !is_gil(context, event->object)))
		note_exchange(context, thread, event->time, false);
	if (role == ROLE_SEMAPHORE_POST &&
	    stops_of(context, thread->process)->semaphore == event->object)
		habits->joiner = stops_of(context, thread->process)->at_semaphore;
}

static void on_transfer(void *context, const struct transfer *transfer)
{
	if (transfer->kind == TRANSFER_RECEIVE)
		note_exchange(context, transfer->thread, transfer->time, true);
}

static void note_turn(const GArray *gaps, struct habits *habits, const struct wait *wait)
{
	if (!vote(&habits->timer_stack, &habits->timer_votes, wait->stack))
		return;
	uint64_t since = habits->turns ? habits->last_turn_end : wait->begin;
	uint64_t between = gaps_recorded_between(gaps, since, wait->begin);
	uint64_t work = excess(between, habits->locked_out_ns - habits->locked_out_before);

	habits->locked_out_before = habits->locked_out_ns;
	habits->empty_turns += habits->turns && work < EMPTY_TURN_NS;
	habits->turn_work_ns += work < EMPTY_TURN_NS ? 0 : work;
	habits->turn_work_squares += (double)work * (double)work;
	habits->period_ns = MAX(habits->period_ns, between + wait->end - wait->begin);
	habits->timer_ns += wait->end - wait->begin;
	habits->last_turn_end = wait->end;
	habits->turns++;
}

static void on_wait_begin(void *context, const struct wait *wait)
{
	const struct timeline_thread *thread = wait->thread;
	if (wait->class != WAIT_JOIN && wait->class != WAIT_SEMAPHORE)
		return;
	struct habits *habits = habits_of(context, thread->index);
	struct process_stop *stops = stops_of(context, thread->process);
	struct stop stop = {wait->begin, thread->index, thread->entry_stack, habits->hot_stack};
	/* Joins in a row have one stop. */
	const GArray *gaps = ((struct background_tracker *)context)->gaps;
	uint64_t since_join = gaps_recorded_between(gaps, habits->last_join_end, wait->begin);

	if (wait->class == WAIT_SEMAPHORE) {
		stops->at_semaphore = stop;
		stops->semaphore = wait->object;
	} else if (!habits->last_join_end ||
		   since_join >
			   gaps_recorded_between(gaps, thread->start, wait->begin) / DELAY_PART) {
		stops->latest = stop;
	}
}

static void note_waker(const struct background_tracker *tracker, const struct wait *wait)
{
	struct habits *waker =
		wait->idle || wait->class == WAIT_LOCK
			? NULL
			: g_hash_table_lookup(tracker->threads, &(uint64_t){wait->waker_index});

	if (waker)
		waker->awaited++;
}

static void on_wait(void *context, const struct wait *wait)
{
	struct habits *habits = habits_of(context, wait->thread->index);
	bool timed = wait->timeout_ns || wait->class == WAIT_SLEEP;
	if (is_gil(context, wait->object))
		return;
	note_waker(context, wait);
	habits->locked_out_ns += wait->class == WAIT_LOCK ? wait->end - wait->begin : 0;
	habits->waits_for_good = wait->unfinished && !wait->timeout_ns &&
				 call_info(wait->call)->role != ROLE_SLEEP &&
				 wait->class != WAIT_LOCK && wait->class != WAIT_YIELD;
	if (wait->class == WAIT_JOIN) {
		habits->last_join_end = wait->end;
	} else if (wait->cause == CAUSE_TIMER || (wait->unfinished && !habits->waits_for_good &&
						  timed && wait->class != WAIT_LOCK)) {
		note_turn(((struct background_tracker *)context)->gaps, habits, wait);
	} else if (wait->class == WAIT_YIELD) {
		/* One that yields again and again waits for something. */
		if (wait->calls > 1)
			note_exchange(context, wait->thread, wait->end, true);
	} else if (wait->class != WAIT_LOCK && wait->cause == CAUSE_OBSERVED) {
		/* The time that it waited was not spent alone at work. */
		habits->last_exchange = MAX(habits->last_exchange, wait->end);
		habits->inputs++;
		if (timed && habits->turns && wait->stack == habits->timer_stack)
			habits->woken = (struct stop){wait->wake_time, wait->waker_index};
	}
}

/* Where the ring does not reach back that far, it ran all the time before. */
static uint64_t cpu_since(const struct habits *habits, uint64_t time)
{
	uint64_t ns = 0, earliest = UINT64_MAX;
	for (uint32_t i = 0; i < MIN(habits->run_count, RECENT_RUNS); i++) {
		ns += excess(habits->runs[i].end, MAX(habits->runs[i].begin, time));
		earliest = MIN(earliest, habits->runs[i].begin);
	}
	return ns + (habits->run_count > RECENT_RUNS ? excess(earliest, time) : 0);
}

static const char *function_at(const struct definitions *definitions, const struct stack *stack,
			       uint32_t depth)
{
	return definitions_frame(definitions, stack->frames[depth])->function;
}

static bool stack_has(const struct definitions *definitions, uint32_t id, const char *function)
{
	const struct stack *stack = definitions_stack(definitions, id);
	for (uint32_t depth = 0; depth < stack->depth; depth++)
		if (g_str_equal(function_at(definitions, stack, depth), function))
			return true;
	return false;
}

/* Threads that do the same work end together for that reason. Main may be one of them. */
static bool works_alike(const struct background_tracker *tracker,
			const struct timeline_thread *thread, const struct habits *habits,
			const struct stop *stop)
{
	const struct definitions *definitions = tracker->definitions;
	const struct stack *hot = definitions_stack(definitions, habits->hot_stack);
	if (thread->entry_stack && thread->entry_stack == stop->entry_stack)
		return true;
	/* Its outermost function below the entry, or the entry if all is inlined there. */
	const char *entry = definitions_site(definitions, thread->entry_stack)->function;
	uint32_t depth = 0;
	while (depth < hot->depth && !g_str_equal(function_at(definitions, hot, depth), entry))
		depth++;
	return depth < hot->depth && stack_has(definitions, stop->hot_stack,
					       function_at(definitions, hot, depth - (depth > 0)));
}

/* A consumer that polls finds work in some turns only; a ticker does the same in each. */
static bool ticks(const struct habits *habits, uint64_t life)
{
	bool polls_for_work = (habits->empty_turns > habits->turns / 10 &&
			       habits->turn_work_ns > life / DELAY_PART) ||
			      habits->awaited > 1 + habits->turns / 2;
	double work = (double)habits->turn_work_ns;
	bool is_uneven = habits->turn_work_squares * (double)habits->turns > UNEVEN * work * work;

	if (habits->turn_work_ns > habits->timer_ns && is_uneven)
		return false;
	return habits->turns + (habits->woken.time != 0) >= 2 &&
	       habits->inputs <= 1 + habits->turns / 4 && !polls_for_work &&
	       habits->timer_ns + habits->turn_work_ns + habits->locked_out_ns >= life / 2;
}

/* A runtime's own thread, which sleeps until it is woken to end, whatever it does in its turns. */
static bool is_housekeeper(const struct timeline_thread *thread, const struct habits *habits)
{
	uint64_t life = thread_recorded_ns(thread);

	return habits->turns && habits->cpu_ns < life / HOUSEKEEPER_PART &&
	       habits->timer_ns >= life / 2 &&
	       (!thread->exited || thread->ended_by_exit ||
		habits->woken.time >= habits->last_turn_end);
}

/* A runtime may shake hands with a thread as it starts and ends. */
static bool is_busy(const struct habits *habits, uint64_t life)
{
	return habits->turns < 2 && habits->longest_alone_ns >= life - life / DELAY_PART &&
	       !habits->waits_for_good;
}

static struct timeline_stop decide(struct background_tracker *tracker,
				   const struct timeline_thread *thread,
				   const struct habits *habits)
{
	const struct stop *stop = &stops_of(tracker, thread->process)->latest;

	if (!stop->time)
		stop = &habits->joiner;
	uint64_t life = thread_recorded_ns(thread);
	uint64_t lag = gaps_recorded_between(tracker->gaps, stop->time, thread->end);
	bool ticker =
		(ticks(habits, life) || is_housekeeper(thread, habits)) && !habits->waits_for_good;
	enum thread_work work = ticker                  ? WORK_TICKS
				: is_busy(habits, life) ? WORK_BUSY
							: WORK_FIXED;
	const struct timeline_stop fixed = {WORK_FIXED, NO_THREAD};

	if (!thread_was_seen_to_exit(thread))
		return ticker && habits->timer_ns >= life / 2
			       ? (struct timeline_stop){work, NO_THREAD}
			       : fixed;
	if (ticker && habits->woken.time >= habits->last_turn_end)
		return (struct timeline_stop){work, habits->woken.thread_index, habits->woken.time};
	bool is_prompt = ticker ? lag <= habits->period_ns * 5 / 4 + life / DELAY_PART
				: cpu_since(habits, stop->time) <= habits->cpu_ns / OVERRUN_PART &&
					  habits->cpu_ns >= life / 10;
	if (thread->ended_by_exit ||
	    (lag < life / 2 && is_prompt && !works_alike(tracker, thread, habits, stop)))
		return (struct timeline_stop){work, stop->thread_index, stop->time};
	return fixed;
}

void background_decide(struct background_tracker *tracker, struct timeline_thread *thread)
{
	struct habits *habits = habits_of(tracker, thread->index);

	note_exchange(tracker, thread, thread->seen_until, false);
	thread->stop = thread->is_main ? (struct timeline_stop){WORK_FIXED, NO_THREAD}
				       : decide(tracker, thread, habits);
	/* A helper that idled until now stops nobody. */
	bool worked = habits->cpu_ns >= thread_recorded_ns(thread) / OVERRUN_PART;
	if (thread->is_main ||
	    (thread->stop.work == WORK_FIXED && !thread->ended_by_exit && worked))
		stops_of(tracker, thread->process)->latest = (struct stop){
			thread->end, thread->index, thread->entry_stack, habits->hot_stack};
	g_hash_table_remove(tracker->threads, habits);
	tracker->recent = NULL;
}

static void on_gap(void *context, uint64_t begin, uint64_t end)
{
	gaps_add(((struct background_tracker *)context)->gaps, begin, end);
}

struct timeline_observer background_observer(struct background_tracker *tracker)
{
	return (struct timeline_observer){.context = tracker,
					  .span = on_span,
					  .event = on_event,
					  .transfer = on_transfer,
					  .wait_begin = on_wait_begin,
					  .wait = on_wait,
					  .gap = on_gap,
					  .event_kinds =
						  EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_CALL),
					  .all_threads = true};
}

struct background_tracker *background_new(const struct definitions *definitions)
{
	struct background_tracker *tracker = g_new0(struct background_tracker, 1);
	tracker->definitions = definitions;
	tracker->threads = pair_table_new(g_free);
	tracker->stops = pair_table_new(g_free);
	tracker->gaps = gaps_new();
	return tracker;
}

void background_free(struct background_tracker *tracker)
{
	g_hash_table_unref(tracker->threads);
	g_hash_table_unref(tracker->stops);
	g_array_unref(tracker->gaps);
	g_free(tracker);
}
