/* The collector gives way to the program only as far as the rings can afford it. */

#include "base/numbers.h"
#include "record/host/courtesy.h"
#include "record/host/machine.h"
#include "support/assertions.h"
#include "ticks.h"

#include <sched.h>

enum {
	MORE_CORES_THAN_THREADS = 1 << 30,
};

static void *spin(G_GNUC_UNUSED void *unused)
{
	for (;;)
		clock_ns(CLOCK_MONOTONIC);
	return NULL;
}

/* They end with the test's process. */
static void start_spinning(unsigned threads)
{
	while (threads--)
		g_thread_unref(g_thread_new("spin", spin, NULL));
}

Test(courtesy, rings_that_fill_quickly_allow_none)
{
	assert_number(courtesy_begin(2, MILLISECONDS(1)).patience_ns, 0);
	assert_number(courtesy_begin(2, MILLISECONDS(20)).patience_ns, MILLISECONDS(5));
}

Test(courtesy, ends_where_threads_queue_for_the_cores)
{
	struct courtesy courtesy = courtesy_begin(1, MILLISECONDS(4000000));

	start_spinning(4);
	cr_assert_lt(machine_runnable_threads(), UINT_MAX);
	/* A thread that is still starting may be asleep. */
	while (machine_runnable_threads() < 5)
		sched_yield();
	for (unsigned step = 0; step < COURTESY_STEPS; step++)
		courtesy_step(&courtesy);
	assert_number(courtesy.patience_ns, 0);
}

Test(courtesy, an_offer_uses_up_patience)
{
	struct courtesy courtesy = courtesy_begin(MORE_CORES_THAN_THREADS, MILLISECONDS(4000000));

	for (unsigned step = 1; step < COURTESY_STEPS; step++)
		courtesy_step(&courtesy);
	assert_number(courtesy.patience_ns, MILLISECONDS(1000000));
	courtesy_step(&courtesy);
	cr_assert_lt(courtesy.patience_ns, MILLISECONDS(1000000));
	cr_assert_gt(courtesy.patience_ns, 0);
}
