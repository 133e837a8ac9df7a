#include "record/host/courtesy.h"

#include "base/numbers.h"
#include "record/host/machine.h"
#include "ticks.h"

#include <sched.h>
#include <stdatomic.h>

/* A thread that takes the core may keep it for a slice of the scheduler's: about this long. */
#define LONGEST_TURN MILLISECONDS(5)

/* A ring calls for a round by the time it is half full, so it has room for as long again. */
struct courtesy courtesy_begin(unsigned cores, uint64_t gathered_ns,
			       const _Atomic uint32_t *doorbell, uint32_t answered)
{
	return (struct courtesy){gathered_ns >= LONGEST_TURN ? gathered_ns / 4 : 0, cores,
				 .doorbell = doorbell, .answered = answered};
}

static bool is_called(const struct courtesy *courtesy)
{
	/* Relaxed: it only has to change. */
	return atomic_load_explicit(courtesy->doorbell, memory_order_relaxed) != courtesy->answered;
}

/* Each of them would have its turn first. One runnable thread is the collector's. */
static bool threads_queue(const struct courtesy *courtesy)
{
	return machine_runnable_threads() > courtesy->cores + 1;
}

void courtesy_offer_core(struct courtesy *courtesy)
{
	if (is_called(courtesy) || (courtesy->steps == COURTESY_STEPS && threads_queue(courtesy))) {
		courtesy->patience_ns = 0;
		return;
	}
	uint64_t offered_at = clock_ns(CLOCK_MONOTONIC);
	sched_yield();
	courtesy->patience_ns =
		excess(courtesy->patience_ns, clock_ns(CLOCK_MONOTONIC) - offered_at);
}
