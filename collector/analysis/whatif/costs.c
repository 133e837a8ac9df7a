#include "analysis/whatif/costs.h"

#include "analysis/whatif/balance.h"
#include "base/numbers.h"
#include "base/search.h"

bool costs_skip_wait(const struct graph *graph, const struct change *change,
		     const struct step *step)
{
	if (change->removed_locks && change->removed_locks[graph_node(graph, step->node)->object])
		return true;
	/* A semaphore's wait is followed by the step that takes from it. */
	const struct step *wait = step->kind == STEP_RECEIVE && step_waits(step - 1, WAIT_SEMAPHORE)
					  ? step - 1
					  : step;
	if (change->skipped_calls && wait->kind == STEP_WAIT &&
	    change->skipped_calls[wait->wait.call])
		return true;
	return change->skipped_stacks && step->stack < change->stack_count &&
	       change->skipped_stacks[step->stack];
}

bool costs_name_thread(const GArray *threads, uint32_t thread)
{
	const uint32_t *indexes = threads ? (const void *)threads->data : NULL;
	guint place = indexes ? FIRST_WHERE(i, threads->len, indexes[i] >= thread) : 0;

	return indexes && place < threads->len && indexes[place] == thread;
}

static bool is_faster_lock(const struct graph *graph, const struct change *change, uint32_t node)
{
	return change->faster_locks && change->faster_locks[graph_node(graph, node)->object] &&
	       !graph_node(graph, node)->passed_on;
}

/* 1 if the step enters something that is made faster, -1 if it leaves that, else 0. */
static int nesting_of(const struct graph *graph, const struct change *change,
		      const struct step *step)
{
	if (step->kind == STEP_ACQUIRE || step->kind == STEP_RELEASE)
		return !is_faster_lock(graph, change, step->node) ? 0
		       : step->kind == STEP_ACQUIRE               ? 1
								  : -1;
	if ((step->kind != STEP_ENTER && step->kind != STEP_LEAVE) || !change->region ||
	    !g_str_equal(definitions_string(trace_definitions(graph->trace), step->region),
			 change->region))
		return 0;
	return step->kind == STEP_ENTER ? 1 : -1;
}

/* Holds that were only counted are no steps. They are spread evenly over the thread's bursts. */
static double counted_share(const struct graph *graph, const struct change *change,
			    const struct strand *strand)
{
	double held = 0;

	for (guint i = 0; strand->tallies && i < strand->tallies->len; i++) {
		const struct tally *tally = &g_array_index(strand->tallies, struct tally, i);
		held += is_faster_lock(graph, change, tally->node) ? tally->held_ns : 0;
	}
	return held / MAX(strand->cpu_ns, 1);
}

/* Returns the share of its CPU time that is left. */
static double scale_strand(const struct plan *plan, const struct change *change,
			   const struct shares *shares, const struct strand *strand,
			   struct cost *costs)
{
	double counted = counted_share(plan->graph, change, strand), left = 0;
	int depth = costs_name_thread(change->faster_threads, strand->thread);

	EACH_STEP (i, strand) {
		const struct step *step = window_step(plan->window, i);
		double sampled = shares ? shares_of_burst(shares, plan->window, i) : 0;
		costs[i].cpu_ns =
			(float)(step->cpu_ns *
				(1 - change->saving * (depth ? 1 : MIN(sampled + counted, 1))));
		left += costs[i].cpu_ns;
		if (step->kind == STEP_WAIT) {
			double share = depth         ? 1
				       : !shares     ? 0
				       : step->stack ? shares_has_stack(shares, step->stack)
						     : sampled;
			double ns = step->wait.blocked_ns + step->wait.overhead_ns;
			/* Input comes no sooner because the code that waits for it is faster. */
			if (step->wait.idle && step->wait.cause != CAUSE_TIMER &&
			    step->wait.class != WAIT_SLEEP)
				share = 0;
			costs[i].blocked_ns = (float)(ns * (1 - change->saving * share));
		}
		depth += nesting_of(plan->graph, change, step);
	}
	return strand->cpu_ns > 0 ? left / strand->cpu_ns : 1;
}

/* Which of its work is inside the lock is not known, so the holds shrink as far as they can. */
static double counted_holds(const struct graph *graph, const struct change *change,
			    const struct strand *strand, double left, GHashTable *held)
{
	double longest = 0, total = 0;

	for (guint i = 0; strand->tallies && i < strand->tallies->len; i++)
		total += g_array_index(strand->tallies, struct tally, i).held_ns;
	for (guint i = 0; total > 0 && i < strand->tallies->len; i++) {
		const struct tally *tally = &g_array_index(strand->tallies, struct tally, i);
		const struct node *lock = graph_node(graph, tally->node);
		if (lock->kind == OBJECT_RWLOCK ||
		    (change->removed_locks && change->removed_locks[lock->object]))
			continue;
		double saved = MIN((1 - left) * strand->cpu_ns / total, change->saving);
		struct {
			uint64_t key;
			double ns;
		} *sum = pair_table_entry(held, tally->node, sizeof *sum);
		sum->ns +=
			tally->held_ns *
			(1 - (is_faster_lock(graph, change, tally->node) ? change->saving : saved));
		longest = MAX(longest, sum->ns);
	}
	return longest;
}

struct costs costs_of(const struct plan *plan, const struct change *change,
		      const struct shares *shares)
{
	struct costs costs = {g_new0(struct cost, plan->window->steps->len + 1)};
	g_autoptr(GHashTable) held = pair_table_new(g_free);

	EACH_STRAND (strand, plan->window) {
		double left = scale_strand(plan, change, shares, strand, costs.of_step);
		double serial_ns = counted_holds(plan->graph, change, strand, left, held);
		costs.serial_ns = MAX(costs.serial_ns, serial_ns);
	}
	costs.serial_ns = MIN(costs.serial_ns, plan->window->wall_ns);
	if (change->balanced_barriers)
		balance_barriers(plan, change, costs.of_step);
	if (change->balanced)
		balance_pool(plan, change, costs.of_step);
	return costs;
}

void costs_free_work(const struct plan *plan, struct costs *costs)
{
	int held = 0;

	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		const struct step *step = window_step(plan->window, i);
		bool is_work =
			held || (step->kind == STEP_WAIT && step->wait.cause == CAUSE_DEVICE);
		costs->of_step[i] = (struct cost){0, is_work ? 0 : costs->of_step[i].blocked_ns};
		held += (step->kind == STEP_ACQUIRE) - (step->kind == STEP_RELEASE);
	}
	costs->serial_ns = 0;
}
