/* The collector gives way to the program only as far as the rings can afford it. */

#include "base/numbers.h"
#include "record/host/courtesy.h"
#include "record/host/machine.h"
#include "support/assertions.h"
#include "ticks.h"

#include <sched.h>

#define AN_HOUR MILLISECONDS(3600000)

enum {
	MORE_CORES_THAN_THREADS = 1 << 30,
};

static _Atomic uint32_t doorbell;

static struct courtesy begin(unsigned cores, uint64_t gathered_ns)
{
	return courtesy_begin(cores, gathered_ns, &doorbell, 0);
}

static uint64_t patience_after(struct courtesy courtesy, unsigned steps)
{
	while (steps--)
		courtesy_step(&courtesy);
	return courtesy.patience_ns;
}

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

TestSuite(courtesy, .timeout = 60);

Test(courtesy, rings_that_fill_quickly_allow_none)
{
	assert_number(begin(2, MILLISECONDS(1)).patience_ns, 0);
	assert_number(begin(2, MILLISECONDS(20)).patience_ns, MILLISECONDS(5));
}

Test(courtesy, ends_where_threads_queue_for_the_cores)
{
	start_spinning(4);
	/* A thread that is still starting may be asleep. */
	while (machine_runnable_threads() < 5)
		sched_yield();
	assert_number(patience_after(begin(1, AN_HOUR), COURTESY_STEPS), 0);
}

Test(courtesy, an_offer_uses_up_patience_and_a_call_ends_it)
{
	struct courtesy courtesy = begin(MORE_CORES_THAN_THREADS, AN_HOUR);

	if (machine_runnable_threads() == UINT_MAX)
		cr_skip_test("this system cannot count its runnable threads");
	assert_number(patience_after(courtesy, COURTESY_STEPS - 1), AN_HOUR / 4);
	cr_assert_lt(patience_after(courtesy, COURTESY_STEPS), AN_HOUR / 4);
	cr_assert_gt(patience_after(courtesy, COURTESY_STEPS), 0);
	doorbell++;
	assert_number(patience_after(courtesy, COURTESY_STEPS), 0);
}
