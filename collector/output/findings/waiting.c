/* Findings about threads that wait for one another. */
#include "base/text.h"
#include "output/findings/prose.h"

/* Below this, a lock's share of the critical path says less than its waiting does. */
#define NOTABLE_PATH_SHARE 0.1

static void say_holding(struct prose *prose, const struct lock_details *lock)
{
	const char *site = lock->holder ? phrase_site(prose, lock->holder->stack) : NULL;
	bool on_path = lock->path_share >= NOTABLE_PATH_SHARE;

	if (on_path && lock->one_holder) {
		say(prose, "%s holds it for %.0f%% of the critical path.", site,
		    100 * lock->path_share);
		return;
	}
	if (on_path)
		say(prose, "it is held for %.0f%% of the critical path", 100 * lock->path_share);
	else
		say(prose, "threads waited %s%s for it", lock->row->is_sampled ? "about " : "",
		    phrase_duration(prose, lock->row->wait_ns));
	if (site)
		say(prose, ", and %s caused %s of the waiting", site,
		    phrase_share(prose, lock->holder->ns, lock->row->wait_ns));
	say(prose, ".");
}

static const char *say_chain(struct prose *prose, const struct lock_details *lock)
{
	for (const struct lock_link *link = lock->chain;
	     link < lock->chain + LOCK_LINKS && link->row; link++) {
		say(prose,
		    link == lock->chain ? " Its holders wait in turn for %s" : ", who waits for %s",
		    phrase_object(prose, link->row->object));
		if (link->holder)
			say(prose, ", held by %s", phrase_frame(prose, link->holder));
	}
	say(prose, ".");
	return "Shorten the last of these holds, or release each lock before waiting for the next.";
}

/* Returns the remedy for it. */
static const char *say_holder_activity(struct prose *prose, const struct lock_details *lock)
{
	const struct site_row *holder = lock->holder;
	uint64_t most =
		holder ? MAX(holder->preempted_ns, MAX(holder->asleep_ns, holder->io_ns)) : 0;

	if (!most || most < holder->ns / 4) {
		if (lock->inside)
			say(prose, " Most of that time goes to %s.",
			    phrase_frame(prose, lock->inside));
		return "Move work out of the critical section, or split the lock.";
	}
	if (lock->chain->row)
		return say_chain(prose, lock);
	if (most == holder->preempted_ns && lock->lowered_priority) {
		say(prose,
		    " The holder has lowered its priority, and was preempted for %s of the waiting "
		    "it caused.",
		    phrase_share(prose, most, holder->ns));
		return "Give it the waiters' priority while it holds the lock, as "
		       "PTHREAD_PRIO_INHERIT does, or keep it away from the lock.";
	}
	say(prose, " The holder was %s for %s of the waiting it caused.",
	    most == holder->io_ns       ? "in I/O"
	    : most == holder->asleep_ns ? "asleep"
					: "preempted",
	    phrase_share(prose, most, holder->ns));
	return most == holder->io_ns       ? "Do the I/O outside the lock."
	       : most == holder->asleep_ns ? "Release the lock before waiting."
					   : "Run fewer threads than now, or split the lock.";
}

void describe_lock(struct prose *prose, const struct finding *finding)
{
	const struct lock_details *lock = &finding->lock;
	const struct object *object = definitions_object(prose->definitions, finding->object);
	g_autofree char *name = object_name_briefly(object, lock->row->name);
	g_autofree char *tries = format_count(lock->row->failed_tries);
	const char *remedy = "Wait for the lock instead of trying it again and again.";

	say(prose, "%s%s %s: ", object->naming == NAMED_BY_SITE ? "The lock from " : "", name,
	    finding_fix(finding) ? "limits this run" : "delays threads that have work");
	if (lock->polled) {
		say(prose, "threads poll for it, and %s of their tries failed.", tries);
	} else {
		say_holding(prose, lock);
		remedy = say_holder_activity(prose, lock);
	}
	say_gain(prose, finding);
	if (lock->stuck)
		say(prose, " A wait for it was still going on when the %s.",
		    prose->summary->totals.to < trace_end_time(prose->analysis->trace)
			    ? "window ended"
			    : "recording stopped");
	say(prose, " %s", remedy);
}

void describe_queue(struct prose *prose, const struct finding *finding)
{
	const struct queue_details *queue = &finding->queue;
	const struct object *futex = definitions_object(prose->definitions, finding->object);

	if (queue->is_lock)
		say(prose, "Threads wait for %s",
		    finding->object && futex->naming == NAMED_BY_VARIABLE ? futex->name : "a lock");
	else
		say(prose, queue->sleep_ns ? "Threads take turns" : "Threads wait by yielding");
	say(prose, " in %s. They spent ", phrase_place(prose, queue->stack));
	if (queue->yield_ns)
		say(prose, "%s in a loop of yields%s", phrase_duration(prose, queue->yield_ns),
		    queue->sleep_ns ? ", and " : "");
	if (queue->sleep_ns)
		say(prose, "%s asleep in %s", phrase_duration(prose, queue->sleep_ns),
		    phrase_count(prose, queue->sleeps, "wait"));
	say(prose, ".");
	say_gain(prose, finding);
	say(prose, queue->sleep_ns
			   ? " Do less in each turn, or split what they share."
			   : " That keeps a core busy; a condition or a futex would free it.");
}

void describe_blocking(struct prose *prose, const struct finding *finding)
{
	const struct blocking_details *blocking = &finding->blocking;
	bool is_kernels = blocking->call == CALL_kernel_lock || blocking->call == CALL_page_fault;

	say(prose, "Threads are blocked %s %s in %s, for %s%s in all", is_kernels ? "on a" : "in",
	    blocking->call == CALL_kernel_lock ? "lock of the kernel's"
	    : is_kernels                       ? "page fault"
					       : call_info(blocking->call)->name,
	    phrase_callers(prose, blocking->stack), blocking->is_sampled ? "about " : "",
	    phrase_duration(prose, finding->delay_ns));
	if (blocking->waker)
		say(prose, ", mostly until %s wakes them",
		    phrase_thread(prose, blocking->waker->thread_index));
	say(prose, ".");
	say_gain(prose, finding);
	say(prose, is_kernels ? " Map, unmap and first touch memory less often: keep buffers, and "
				"use them again."
		   : call_waits_for_device(blocking->call)
			   ? " Batch that I/O, overlap it with other work, or use a faster device."
			   : " Look at what they wait for there, and shorten it or share it less.");
}

void describe_gil(struct prose *prose, const struct finding *finding)
{
	const struct site_row *holder = finding->lock.holder;

	say(prose,
	    "Python's GIL delays threads that have work: they waited %s for it, most of all %s",
	    phrase_duration(prose, finding->delay_ns),
	    phrase_thread(prose, finding->worst.thread_index));
	if (holder)
		say(prose, ", while %s held it", phrase_thread(prose, holder->thread_index));
	say(prose, ".");
	say_gain(prose, finding);
	say(prose, " Move the computing to other processes.");
	if (holder && !holder->many_threads)
		say(prose,
		    " A thread that comes back from I/O waits a whole switch interval, which "
		    "sys.setswitchinterval() lowers.");
}
