/*
 * A thread is idle where it waits with nothing in hand, at a place where it is known to get its
 * work. One function may serve both kinds of wait, so a place is a whole stack.
 *
 *   worker   start, WAIT, work, send, WAIT      it waited before it gave anything: idle there
 *   client   start, send, WAIT                  it waits for an answer
 *   peers    wake one another where they wait   they take turns at something, and have work
 *
 * In a server, a thread that never has a request is idle wherever it waits for another, and so is
 * an event loop in its poll.
 */
#include "timeline/idle.h"

#include "base/numbers.h"
#include "symbols/frames.h"
#include "timeline/thread.h"

enum {
	/* A program with a socket for its own purposes is no server yet. */
	ANSWERS_OF_A_SERVER = 20,
	/* A thread that works for longer than this before it first sleeps has work in hand. */
	START_UP_NS = 1000000,
};

enum place {
	PLACE_UNKNOWN,
	PLACE_EXAMINED, /* and no more is known */
	PLACE_IDLE,
	PLACE_BUSY,
};

void idle_init(struct idle_tracker *tracker, const struct definitions *definitions)
{
	*tracker = (struct idle_tracker){definitions, g_hash_table_new(NULL, NULL),
					 g_hash_table_new(g_str_hash, g_str_equal)};
}

void idle_clear(struct idle_tracker *tracker)
{
	g_hash_table_unref(tracker->places);
	g_hash_table_unref(tracker->servers);
}

static enum place place_at(const struct idle_tracker *tracker, uint32_t stack)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(tracker->places, GUINT_TO_POINTER(stack)));
}

static void learn(struct idle_tracker *tracker, uint32_t stack, enum place place)
{
	if (stack && place > place_at(tracker, stack))
		g_hash_table_insert(tracker->places, GUINT_TO_POINTER(stack),
				    GUINT_TO_POINTER(place));
}

static const char *program_of(const struct idle_tracker *tracker, const struct thread *thread)
{
	return definitions_process(tracker->definitions, thread->info.process)->name;
}

static guint answers_of(const struct idle_tracker *tracker, const struct thread *thread)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(tracker->servers, program_of(tracker, thread)));
}

void idle_note_answer(struct idle_tracker *tracker, struct thread *thread)
{
	guint answers = answers_of(tracker, thread);

	thread->idleness.has_served = true;
	if (answers < ANSWERS_OF_A_SERVER)
		g_hash_table_insert(tracker->servers, (void *)program_of(tracker, thread),
				    GUINT_TO_POINTER(answers + 1));
}

static enum object_kind kind_of(const struct idle_tracker *tracker, const struct wait *wait)
{
	return definitions_object(tracker->definitions, wait->object)->kind;
}

static bool can_be_idle(const struct idle_tracker *tracker, const struct thread *thread)
{
	const struct wait *wait = &thread->wait.info;

	if (!LIST_EMPTY(&thread->holds) || (thread->tasks.open && thread->tasks.open->len))
		return false;
	if (wait->call == CALL_pthread_cond_destroy || wait->call == CALL_omp_taskwait ||
	    call_is_the_kernels(wait->call) || wait->call == CALL_fcntl ||
	    wait->call == CALL_lockf || wait->call == CALL_flock ||
	    wait->call == CALL_getaddrinfo || wait->call == CALL_open ||
	    object_is_gil(definitions_object(tracker->definitions, wait->object)))
		return false;
	if (wait->class == WAIT_IO)
		return !wait->for_room && !call_waits_for_device(wait->call) &&
		       wait->call != CALL_connect && kind_of(tracker, wait) != OBJECT_FILE;
	return wait->class == WAIT_CONDITION || wait->class == WAIT_SEMAPHORE ||
	       wait->class == WAIT_FUTEX || wait->class == WAIT_SLEEP || wait->class == WAIT_JOIN;
}

/* With looks alone to go by, a thread is idle where it waits for input, or never does and waits. */
static bool seems_idle(const struct idle_tracker *tracker, const struct thread *thread)
{
	const struct wait *wait = &thread->wait.info;

	if (definitions_process(tracker->definitions, thread->info.process)->traced)
		return wait->class == WAIT_IO && wait->call != CALL_read &&
		       wait->call != CALL_write;
	return wait->class == WAIT_IO ||
	       (!thread->idleness.takes_input && wait->class != WAIT_JOIN &&
		kind_of(tracker, wait) != OBJECT_FUTEX &&
		place_at(tracker, wait->stack) != PLACE_BUSY);
}

static bool is_idle(const struct idle_tracker *tracker, const struct thread *thread,
		    bool brings_request)
{
	const struct wait *wait = &thread->wait.info;

	if (thread->requests.multiplexes && call_polls(wait->call))
		return true;
	if (!can_be_idle(tracker, thread))
		return false;
	if (wait->sampled)
		return seems_idle(tracker, thread);
	if (brings_request || wait->call == CALL_omp_idle ||
	    kind_of(tracker, wait) == OBJECT_LISTENER)
		return true;
	if (requests_serve(thread) &&
	    (!thread->requests.is_helper || thread->idleness.has_served) &&
	    place_at(tracker, wait->stack) != PLACE_IDLE)
		return false;
	/* Where its start was not seen, nothing shows that it has work. */
	if (thread->idleness.is_older && wait->class != WAIT_JOIN)
		return place_at(tracker, wait->stack) != PLACE_BUSY;
	if (wait->class == WAIT_SLEEP && place_at(tracker, wait->stack) == PLACE_BUSY)
		return false;
	/* One that gets its requests itself has none now. A helper may have one that we missed. */
	bool is_between_requests = !thread->idleness.has_served || thread->requests.has_received;
	return place_at(tracker, wait->stack) == PLACE_IDLE ||
	       (is_between_requests && answers_of(tracker, thread) == ANSWERS_OF_A_SERVER);
}

void idle_begin_wait(struct idle_tracker *tracker, struct thread *thread)
{
	struct wait *wait = &thread->wait.info;
	bool has_been_seen_whole = thread->info.creator_index != NO_THREAD;
	bool sleeps = call_info(wait->call)->role == ROLE_SLEEP;

	if (wait->class == WAIT_FUTEX && !place_at(tracker, wait->stack))
		learn(tracker, wait->stack,
		      definitions_is_in_futex_lock(tracker->definitions, wait->stack)
			      ? PLACE_BUSY
			      : PLACE_EXAMINED);
	if (can_be_idle(tracker, thread) && wait->class != WAIT_JOIN &&
	    !thread->idleness.has_waited) {
		thread->idleness.has_waited = true;
		if (has_been_seen_whole && !wait->sampled && !thread->idleness.has_given &&
		    (!sleeps || wait->begin - thread->info.start < START_UP_NS))
			learn(tracker, wait->stack, PLACE_IDLE);
	}
	wait->idle = is_idle(tracker, thread, false);
	thread->idleness.takes_input |= wait->idle && wait->class == WAIT_IO;
}

void idle_end_wait(struct idle_tracker *tracker, struct thread *thread, const struct thread *waker,
		   bool brings_request)
{
	struct wait *wait = &thread->wait.info;

	if (waker && waker->wait.info.stack == wait->stack && wait->class != WAIT_IO)
		learn(tracker, wait->stack, PLACE_BUSY);
	if (brings_request && wait->class != WAIT_IO)
		learn(tracker, wait->stack, PLACE_IDLE);
	wait->idle = is_idle(tracker, thread, brings_request);
	/* So it was this thread that the waker's sleep kept waiting. */
	if (waker && !wait->idle && wait->class != WAIT_JOIN && wait->class != WAIT_LOCK &&
	    waker->idleness.last_timer)
		learn(tracker, waker->idleness.last_timer, PLACE_BUSY);
	if (wait->class != WAIT_LOCK)
		thread->idleness.last_timer = wait->cause == CAUSE_TIMER ? wait->stack : 0;
	thread->idleness.idle_ns += wait->idle ? wait->end - wait->begin : 0;
}
