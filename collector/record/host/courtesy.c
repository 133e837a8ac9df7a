#include "record/host/courtesy.h"

#include "base/numbers.h"
#include "record/host/machine.h"
#include "ticks.h"

#include <sched.h>

/* A thread that takes the core may keep it for a slice of the scheduler's, which is less. */
#define LONGEST_TURN MILLISECONDS(5)

/* A ring calls for a round by the time it is half full, so it has room for as long again. */
struct courtesy courtesy_begin(unsigned cores, uint64_t gathered_ns)
{
	return (struct courtesy){gathered_ns >= LONGEST_TURN ? gathered_ns / 4 : 0, cores};
}

void courtesy_offer_core(struct courtesy *courtesy)
{
	/* Where threads other than ours queue for the cores, each would have its turn first. */
	if (courtesy->steps == COURTESY_STEPS && machine_runnable_threads() > courtesy->cores + 1) {
		courtesy->patience_ns = 0;
		return;
	}
	uint64_t offered_at = clock_ns(CLOCK_MONOTONIC);
	sched_yield();
	courtesy->patience_ns =
		excess(courtesy->patience_ns, clock_ns(CLOCK_MONOTONIC) - offered_at);
}
