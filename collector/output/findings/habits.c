/* Findings about ways of waiting and locking that cost more than they need. */
#include "output/findings/prose.h"

void describe_timer(struct prose *prose, const struct finding *finding)
{
	bool sleeps = finding->kind == FINDING_SLEEP;

	say(prose, "%s hold up the run in %s: %s took %s.",
	    sleeps ? "Sleeps" : "Waits that time out", phrase_place(prose, finding->timer.stack),
	    phrase_count(prose, finding->timer.count, sleeps ? "sleep" : "timeout"),
	    phrase_duration(prose, finding->delay_ns));
	say_gain(prose, finding);
	say(prose,
	    sleeps ? " If it polls for something, wait on a condition or a descriptor instead."
		   : " Test the condition before waiting, and look for a signal that comes too "
		     "early or not at all; or shorten the timeout.");
}

void describe_herd(struct prose *prose, const struct finding *finding)
{
	say(prose,
	    "Threads are woken for nothing: %s caused %s in %s that only led to waiting again. "
	    "That took about %.0f%% of the CPU time. Signal one thread for each item instead of "
	    "broadcasting, or give each reason its own condition.",
	    phrase_frame(prose, finding->site), phrase_count(prose, finding->herd.count, "wake-up"),
	    phrase_site(prose, finding->herd.waiter_stack), 100 * finding->cost_share);
}

void describe_locking(struct prose *prose, const struct finding *finding)
{
	say(prose,
	    "Locking itself is costly: %s takes %s with hardly any contention, %s in all. That is "
	    "about %.0f%% of the CPU time under weft, which adds to each. Take it once for a "
	    "batch, or keep the data for each thread.",
	    phrase_frame(prose, finding->site),
	    finding->lock.row->lock_count > 1 ? finding->subject
					      : phrase_object(prose, finding->object),
	    phrase_count(prose, finding->lock.row->acquisitions, "time"),
	    100 * finding->cost_share);
}

void describe_starvation(struct prose *prose, const struct finding *finding)
{
	say(prose,
	    "Readers starve a writer of %s: %s waited %s while %s went ahead of it, such as those "
	    "in %s. Make the lock prefer writers (PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP), "
	    "or let readers work on a copy.",
	    phrase_object(prose, finding->object), phrase_frame(prose, finding->site),
	    phrase_duration(prose, finding->delay_ns),
	    phrase_count(prose, finding->victim.overtakers, "read"),
	    phrase_site(prose, finding->victim.holder_stack));
}

void describe_inherited(struct prose *prose, const struct finding *finding)
{
	say(prose,
	    "A forked child hangs on %s in %s: at the fork, %s held it in %s, and the child has no "
	    "such thread to release it. It waited %s. Take the lock around fork(), as with "
	    "pthread_atfork, or call exec before anything else.",
	    phrase_object(prose, finding->object), phrase_place(prose, finding->victim.stack),
	    phrase_thread(prose, finding->victim.holder_index),
	    phrase_place(prose, finding->victim.holder_stack),
	    phrase_duration(prose, finding->delay_ns));
}

void describe_libc_lock(struct prose *prose, const struct finding *finding)
{
	static const struct {
		const char *name, *remedy;
	} locks[] = {
		[LIBC_ALLOCATOR] =
			{"the allocator's lock (a malloc arena)",
			 "Allow more arenas (MALLOC_ARENA_MAX, M_ARENA_MAX), reuse the memory, or "
			 "take an allocator with larger caches for each thread."},
		[LIBC_TIME_ZONE] = {"libc's time zone lock",
				    "Convert once a second and keep the result."},
		[LIBC_STREAM] =
			{"the lock of a FILE",
			 "Give each thread a buffer of its own, and write it out in one call."},
		[LIBC_LOADER] = {"the loader's lock",
				 "Look symbols and libraries up once, at the start."},
		[LIBC_UNWINDER] =
			{"the lock for unwinding exceptions",
			 "Throw less often, or move to glibc 2.35 and GCC 12, which need none."},
		[LIBC_RANDOM] = {"the lock of rand()",
				 "Give each thread its own state, as with random_r."},
		[LIBC_OTHER] =
			{"a lock inside libc",
			 "Call that less often. libc's debug symbols would tell which lock it is."},
	};
	const struct libc_details *libc = &finding->libc;

	say(prose,
	    "Threads queue for %s in %s. By samples, they were "
	    "blocked for %s and spent %s of CPU time on it: %.0f%% of their time at work. "
	    "The holder is not seen; it is most often another thread at the same call. %s",
	    locks[libc->lock].name, phrase_place(prose, libc->stack),
	    phrase_duration(prose, libc->wait_ns), phrase_duration(prose, libc->cpu_ns),
	    100 * finding->cost_share, locks[libc->lock].remedy);
}
