/*
 * A request runs from input on a connection that was accepted to the last output on it before the
 * next input. Each thread collects parts, and they go to the request that it has in hand:
 *
 *   loop     RECEIVE ==signal  (idle)                       the loop's work
 *   worker   (idle)            woken ====== fsync == SEND   the worker's, which took it from the
 * loop
 *
 * A worker that is never woken, since its queue is never empty, is known by its reply: all since
 * its last one was for this. What no thread accounts for, the request spent queued, unless the
 * event loop that answers it fell idle meanwhile. Until then it was parked, for what woke the loop:
 *
 *   loop     RECEIVE == (others) poll . . . . upstream's reply == (others) == SEND
 *                       |----------- parked ------------------|   | queued |
 */
#include "timeline/requests.h"

#include "base/numbers.h"
#include "timeline/open_requests.h"
#include "timeline/request_parts.h"
#include "timeline/thread.h"

enum {
	/* A smaller answer is with its client before the call returns. */
	LARGE_ANSWER_BYTES = 64 << 10,
};

struct open_request {
	struct request info; /* `end` is 0 until it is answered */
	GArray *parts;
	uint64_t since;                  /* the beginning, or else the window's */
	struct request_cause held_up_by; /* what its event loop ran while it was queued */
	struct thread *answerer;         /* or NULL; it has a reference */
	bool is_published;
};

struct connection {
	uint64_t key;
	struct open_request *request; /* a counted reference, or NULL */
};

static void clear_request(void *pointer)
{
	g_array_unref(((struct open_request *)pointer)->parts);
}

static void set_request(struct open_request **slot, struct open_request *request)
{
	if (request)
		g_rc_box_acquire(request);
	if (*slot)
		g_rc_box_release_full(*slot, clear_request);
	*slot = request;
}

static void restart(struct thread *thread, uint64_t time)
{
	struct thread_requests *own = &thread->requests;
	struct off_cpu_totals totals = off_cpu_at(thread, time);

	own->parts = own->parts ?: parts_new();
	own->since = time;
	own->preempted_ns = totals.ns[OFF_CPU_PREEMPTED];
	own->blocked_ns = totals.ns[OFF_CPU_ASLEEP] + totals.ns[OFF_CPU_IO];
}

static void forget_parts(struct thread *thread, uint64_t time)
{
	restart(thread, time);
	g_array_set_size(thread->requests.parts, 0);
}

/* Adds the time outside waits up to `time`. */
static void account(struct thread *thread, uint64_t time)
{
	struct thread_requests *own = &thread->requests;
	struct thread_requests before = *own;

	if (time <= own->since)
		return;
	restart(thread, time);
	uint64_t length = before.parts ? time - before.since : 0;
	uint64_t preempted = MIN(excess(own->preempted_ns, before.preempted_ns), length);
	uint64_t blocked = MIN(excess(own->blocked_ns, before.blocked_ns), length - preempted);
	parts_add(own->parts, (struct request_part){REQUEST_PREEMPTED, .ns = preempted});
	parts_add(own->parts, (struct request_part){REQUEST_WAITING, .ns = blocked,
						    .cause.thread_index = NO_THREAD});
	parts_add(own->parts,
		  (struct request_part){REQUEST_RUNNING, .ns = length - preempted - blocked});
}

static void commit(struct thread *thread, struct open_request *request, uint64_t time)
{
	account(thread, time);
	for (guint i = 0; request && !request->is_published && i < thread->requests.parts->len; i++)
		parts_add(request->parts, *PART(thread->requests.parts, i));
	forget_parts(thread, MAX(time, thread->requests.since));
}

static bool in_hand(const struct thread *thread)
{
	return thread->requests.request && !thread->requests.request->info.end &&
	       !thread->requests.request->is_published;
}

bool requests_serve(const struct thread *thread)
{
	return in_hand(thread) && thread->requests.request->info.source == REQUEST_INFERRED;
}

static void publish(struct open_request *request)
{
	if (!request || request->is_published)
		return;
	request->is_published = true;
	if (!request->answerer)
		return;
	parts_settle(request->parts, excess(request->info.end, request->since),
		     request->held_up_by);
	request->info.thread = &request->answerer->info;
	request->info.parts = (const void *)request->parts->data;
	request->info.part_count = request->parts->len;
	PUBLISH(request->answerer, request, &request->info);
	request->answerer = NULL;
}

/* Its parts so far go to the request that it had, if that is still its to answer. */
static void take_up(struct thread *thread, struct open_request *request, bool is_helper,
		    uint64_t time)
{
	struct thread_requests *own = &thread->requests;

	commit(thread, in_hand(thread) && !own->is_helper ? own->request : NULL, time);
	if (own->request && own->request->answerer == thread)
		publish(own->request);
	set_request(&own->request, request);
	own->is_helper = is_helper;
}

static void begin_request(struct thread *thread, struct request info)
{
	struct open_request *request = g_rc_box_new(struct open_request);

	*request = (struct open_request){info, parts_new(), info.begin};
	take_up(thread, request, false, info.begin);
	set_request(&request, NULL);
}

static void add_parked_time(const struct thread_requests *own, struct open_request *request)
{
	struct request_part parked = own->poll;

	parked.ns = excess(own->poll_end, request->since);
	for (guint i = 0; i < request->parts->len; i++)
		parked.ns = excess(parked.ns, PART(request->parts, i)->ns);
	parts_add(request->parts, parked);
}

static void note_long_run(const struct thread *thread, struct open_request *request, uint64_t time)
{
	const struct long_wait *run = &thread->requests.long_run;

	if (excess(run->end, MAX(run->begin, request->since)) > (time - request->since) / 2)
		request->held_up_by =
			(struct request_cause){thread->info.index, .doing_stack = run->stack};
}

static void answer(struct thread *thread, struct open_request *request, uint64_t time)
{
	struct thread_requests *own = &thread->requests;

	if (own->multiplexes && !request->info.end) {
		add_parked_time(own, request);
		note_long_run(thread, request, time);
	}
	if (own->request != request && in_hand(thread) && !own->is_helper) {
		take_up(thread, request, false, time);
	} else if (own->request != request) {
		/* An event loop that answers several in a row did none of that work just now. */
		commit(thread, own->has_received ? NULL : request, time);
		take_up(thread, request, true, time);
	}
	commit(thread, request, time);
	request->info.end = MAX(time, request->info.begin + 1);
	request->answerer = thread;
}

void requests_transfer(struct request_tracker *tracker, struct thread *thread,
		       const struct transfer *transfer)
{
	if (!transfer->serving || !transfer->reverse)
		return;
	thread->requests.run.begin = 0;
	uint32_t input =
		transfer->kind == TRANSFER_RECEIVE || transfer->kind == TRANSFER_END_OF_FILE
			? transfer->channel
			: transfer->reverse;
	struct connection *connection =
		pair_table_entry(tracker->connections, input, sizeof *connection);
	struct open_request *request = connection->request;
	bool is_open = request && !request->info.end && !request->is_published;

	if (transfer->kind == TRANSFER_SEND) {
		if (is_open)
			idle_note_answer(tracker->idle, thread);
		if (request && !request->is_published)
			answer(thread, request, transfer->time);
		thread->requests.sent_much = transfer->amount >= LARGE_ANSWER_BYTES;
	} else if (transfer->kind != TRANSFER_RECEIVE) {
		/* A client may shut its side and still wait for the answer. */
		if (!is_open || transfer->kind == TRANSFER_CLOSE)
			publish(request);
	} else if (is_open) {
		if (thread->requests.request != request)
			take_up(thread, request, false, transfer->time);
	} else {
		publish(request);
		thread->requests.multiplexes |=
			requests_serve(thread) && !thread->requests.is_helper;
		begin_request(thread, (struct request){.source = REQUEST_INFERRED,
						       .name = transfer->channel,
						       .begin = transfer->time});
		set_request(&connection->request, thread->requests.request);
		thread->requests.has_received = true;
	}
}

void requests_end_send(struct thread *thread)
{
	struct open_request *request = thread->requests.request;

	if (request && request->answerer == thread &&
	    request->info.end >= thread->wait.info.begin &&
	    (thread->wait.blocks || thread->requests.sent_much))
		answer(thread, request, thread->wait.info.end);
}

/* A short one does not hide a long one that has only just ended. */
static bool outshines(const struct long_wait *latest, const struct long_wait *earlier)
{
	uint64_t length = earlier->end - earlier->begin;

	return excess(latest->end, latest->begin) >= length / 2 ||
	       latest->end - earlier->end > length;
}

void requests_sample(struct thread *thread, const struct event *event)
{
	struct thread_requests *own = &thread->requests;
	uint64_t begin = MAX(own->run.begin ?: event->time, own->poll_end);

	/* The latest sample of a run stands for it. */
	own->run = (struct long_wait){begin, event->time, event->stack};
	if (outshines(&own->run, &own->long_run))
		own->long_run = own->run;
	if (thread->requests.parts && event->stack &&
	    (!thread->waiting || thread->wait.info.class == WAIT_IO))
		parts_add(thread->requests.parts,
			  (struct request_part){REQUEST_RUNNING, .stack = event->stack, .ns = 1,
						.samples = 1});
}

static bool hands_over(const struct thread *waker, const struct thread *thread)
{
	return waker && requests_serve(waker) &&
	       waker->info.entry_stack != thread->info.entry_stack &&
	       waker->info.process == thread->info.process && thread->wait.info.class != WAIT_LOCK;
}

bool requests_arrive_by(const struct request_tracker *tracker, const struct thread *thread,
			const struct thread *waker)
{
	const struct wait *wait = &thread->wait.info;
	uint64_t channel = wait->object;

	if (wait->class == WAIT_IO && !wait->for_room &&
	    g_hash_table_contains(tracker->connections, &channel))
		return true;
	return hands_over(waker, thread) && (!in_hand(thread) || thread->requests.is_helper) &&
	       thread->requests.request != waker->requests.request;
}

/* How much of `wait` the other one covers. One in the same queue explains nothing. */
static uint64_t overlap(const struct long_wait *other, const struct wait *wait)
{
	return other->stack == wait->stack ? 0 : excess(other->end, MAX(other->begin, wait->begin));
}

/* What the thread that it waited for has mostly been doing. */
static struct request_cause cause_of(const struct request_tracker *tracker, const struct wait *wait,
				     const struct thread *cause)
{
	struct request_cause found = {cause ? cause->info.index : wait->waker_index,
				      wait->waker_stack};
	const GArray *parts = cause ? cause->requests.parts : NULL;
	uint64_t most = 0;

	for (size_t i = 0; i < wait->share_count; i++)
		if (wait->shares[i].thread_index == found.thread_index)
			found.stack = wait->shares[i].stack;
	for (guint i = 0; parts && i < parts->len; i++) {
		const struct request_part *part = PART(parts, i);
		uint64_t ns = part->samples ? (uint64_t)part->samples * 1000000 : part->ns;
		if (part->stack && part->stack != wait->stack && ns > most) {
			most = ns;
			found.doing_stack = part->stack;
			found.doing_call = part->call;
		}
	}
	/* It may have let go of its request just before it woke this one. */
	const struct long_wait *own =
		cause ? &cause->requests.long_wait
		      : &tracker->recent[found.thread_index % RECENT_LONG_WAITS];
	const struct long_wait *root = cause ? &cause->requests.root_wait : own;
	uint64_t half = (wait->end - wait->begin) / 2;
	bool explains = own->thread_index == found.thread_index && overlap(own, wait) > half;

	if (cause && overlap(root, wait) > (explains || found.doing_stack ? half : 0))
		own = root;
	else if (!explains)
		return found;
	found.doing_stack = own->stack;
	found.doing_call = own->call;
	return found;
}

static struct request_part part_of_wait(const struct request_tracker *tracker,
					const struct wait *wait, const struct thread *cause)
{
	/* Whichever call it is made with, it is a sleep if only its timer could end it. */
	enum wait_class class =
		wait->cause == CAUSE_TIMER && wait->class != WAIT_LOCK ? WAIT_SLEEP : wait->class;

	return (struct request_part){REQUEST_WAITING,
				     class,
				     wait->call,
				     wait->stack,
				     wait->object,
				     .ns = wait->end - wait->begin,
				     .cause = cause_of(tracker, wait, cause)};
}

void requests_end_wait(struct request_tracker *tracker, struct thread *thread, struct thread *waker,
		       const struct thread *cause)
{
	struct thread_requests *own = &thread->requests;
	const struct wait *wait = &thread->wait.info;

	struct long_wait latest = {wait->begin, wait->end, wait->stack, wait->call,
				   thread->info.index};

	if (outshines(&latest, &own->long_wait))
		tracker->recent[thread->info.index % RECENT_LONG_WAITS] = own->long_wait = latest;
	if (wait->cause == CAUSE_TIMER || wait->cause == CAUSE_DEVICE) {
		if (!cause && (wait->cause == CAUSE_TIMER || outshines(&latest, &own->root_wait)))
			own->root_wait = latest;
	} else if (cause && !wait->idle &&
		   overlap(&cause->requests.root_wait, wait) > (wait->end - wait->begin) / 2) {
		own->root_wait = cause->requests.root_wait;
	}
	if (own->multiplexes && call_polls(wait->call)) {
		own->poll = part_of_wait(tracker, wait, cause);
		own->poll.is_parked = true;
		own->poll_end = wait->end;
	}
	if (!own->parts && !g_hash_table_size(tracker->connections))
		return;
	account(thread, wait->begin);
	restart(thread, wait->end);
	if (hands_over(waker, thread) && waker->requests.is_helper && !own->is_helper &&
	    (wait->idle || own->request == waker->requests.request)) {
		/* The helper hands it back, and its work takes the place of this wait. */
		struct open_request *request = waker->requests.request;
		commit(waker, request, wait->wake_time);
		take_up(thread, request, false, wait->end);
		set_request(&waker->requests.request, NULL);
	} else if (wait->idle && (!in_hand(thread) || requests_serve(thread))) {
		take_up(thread, hands_over(waker, thread) ? waker->requests.request : NULL, true,
			wait->end);
	} else {
		parts_add(own->parts, part_of_wait(tracker, wait, cause));
	}
}

void requests_begin_named(struct thread *thread, enum request_source source, uint32_t name,
			  uint64_t time)
{
	if (!in_hand(thread))
		begin_request(thread,
			      (struct request){.source = source, .name = name, .begin = time});
}

void requests_end_named(struct thread *thread, enum request_source source, uint64_t time)
{
	if (!in_hand(thread) || thread->requests.request->info.source != source)
		return;
	answer(thread, thread->requests.request, time);
	take_up(thread, NULL, false, time);
}

void requests_abandon(struct thread *thread)
{
	struct thread_requests *own = &thread->requests;

	if (own->request && own->request->answerer == thread)
		publish(own->request);
	set_request(&own->request, NULL);
	g_clear_pointer(&own->parts, g_array_unref);
}

static void connection_free(void *pointer)
{
	set_request(&((struct connection *)pointer)->request, NULL);
	g_free(pointer);
}

static void carry(struct request_tracker *tracker, const struct unanswered *open, uint64_t from)
{
	struct connection *connection =
		pair_table_entry(tracker->connections, open->channel, sizeof *connection);
	void *thread = GUINT_TO_POINTER(open->thread_id);

	connection->request = g_rc_box_new(struct open_request);
	*connection->request = (struct open_request){
		{.source = REQUEST_INFERRED, .name = (uint32_t)open->channel, .begin = open->begin},
		parts_new(),
		from};
	g_hash_table_insert(tracker->carried, thread,
			    g_hash_table_contains(tracker->carried, thread) ? NULL
									    : connection->request);
}

void requests_init(struct request_tracker *tracker, struct idle_tracker *idle, GHashTable *open,
		   uint64_t from)
{
	g_autoptr(GList) all = open ? g_hash_table_get_keys(open) : NULL;

	*tracker = (struct request_tracker){.idle = idle,
					    .connections = pair_table_new(connection_free),
					    .carried = g_hash_table_new(NULL, NULL)};
	for (GList *link = all; link; link = link->next)
		carry(tracker, link->data, from);
}

void requests_start_thread(struct request_tracker *tracker, struct thread *thread)
{
	void *request;

	if (!thread->idleness.is_older ||
	    !g_hash_table_steal_extended(tracker->carried, GUINT_TO_POINTER(thread->info.id), NULL,
					 &request))
		return;
	thread->requests.has_received = true;
	thread->requests.multiplexes = !request;
	take_up(thread, request, false, thread->info.start);
}

uint64_t requests_open_since(const struct request_tracker *tracker, uint64_t time)
{
	g_autoptr(GList) all = g_hash_table_get_keys(tracker->connections);
	uint64_t count = 0;

	for (GList *link = all; link; link = link->next) {
		const struct open_request *request = ((struct connection *)link->data)->request;
		count += request && !request->is_published && !request->info.end &&
			 request->info.begin <= time;
	}
	return count;
}

void requests_note_gap(struct request_tracker *tracker)
{
	g_hash_table_remove_all(tracker->carried);
	g_hash_table_remove_all(tracker->connections);
}

void requests_clear(struct request_tracker *tracker)
{
	g_hash_table_unref(tracker->carried);
	g_hash_table_unref(tracker->connections);
}
