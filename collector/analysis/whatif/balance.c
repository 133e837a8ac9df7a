#include "analysis/whatif/balance.h"

#include "analysis/whatif/costs.h"
#include "base/numbers.h"
#include "base/search.h"

enum {
	/* Less than this part of a worker's work is the mere starting and joining of threads. */
	LEAST_HELP_PART = 50,
};

/* One thread's work in a round. */
struct share {
	uint64_t round;
	uint32_t first, end;
};

static double cpu_of(const struct share *share, const struct cost *costs)
{
	double ns = 0;

	EACH_STEP (i, share)
		ns += costs[i].cpu_ns;
	return ns;
}

static void even_out(GArray *shares, struct cost *costs)
{
	const struct share *all = (const void *)shares->data;

	g_array_sort(shares, compare_keys);
	for (guint first = 0, end; first < shares->len; first = end) {
		double total = 0;
		for (end = first; end < shares->len && all[end].round == all[first].round; end++)
			total += cpu_of(&all[end], costs);
		for (const struct share *share = all + first; share < all + end; share++) {
			double own = cpu_of(share, costs), mean = total / (end - first);
			EACH_STEP (i, share)
				costs[i].cpu_ns *= own > 0 ? (float)(mean / own) : 0;
			costs[share->end - 1].cpu_ns += own > 0 ? 0 : (float)mean;
		}
	}
}

/* What a thread does before it starts the last of its fellows is not theirs to share. */
static uint32_t *first_shared_steps(const struct plan *plan)
{
	uint32_t *firsts = g_new0(uint32_t, plan->window->strands->len + 1);

	EACH_STRAND (strand, plan->window) {
		uint32_t edge = plan->rules[strand->first + 1].edge;
		if (!edge)
			continue;
		uint32_t step = PLAN_AT(plan, mark, marks, edge)->point.step;
		uint32_t *first = &firsts[window_step(plan->window, step)->strand];
		*first = MAX(*first, step + 1);
	}
	return firsts;
}

void balance_barriers(const struct plan *plan, const struct change *change, struct cost *costs)
{
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	g_autofree uint32_t *firsts = first_shared_steps(plan);

	EACH_STRAND (strand, plan->window) {
		uint32_t first = strand->first;
		EACH_STEP (i, strand) {
			const struct step *step = window_step(plan->window, i);
			if (i == firsts[step->strand] && first == strand->first)
				first = i;
			if (!step_waits(step, WAIT_BARRIER))
				continue;
			struct share share = {pair_key(step->node, step->wait.round), first, i + 1};
			if (change->balanced_barriers[graph_node(plan->graph, step->node)
							      ->object] &&
			    (first != strand->first || i >= firsts[step->strand]))
				g_array_append_val(shares, share);
			first = i + 1;
		}
	}
	even_out(shares, costs);
}

/* A stretch in which some of a pool's threads are alive. */
struct shift {
	uint64_t begin, end;
	double most_cpu_ns; /* of any one of them */
};

static GArray *shifts_of(const struct plan *plan, const GArray *pool)
{
	GArray *shifts = g_array_new(false, false, sizeof(struct shift));
	struct shift *last = NULL;

	EACH_STRAND (strand, plan->window) {
		const struct graph_thread *thread = graph_thread(plan->graph, strand->thread);
		if (!costs_name_thread(pool, strand->thread))
			continue;
		if (!last || thread->start >= last->end) {
			g_array_append_vals(shifts, &(struct shift){.begin = thread->start}, 1);
			last = &g_array_index(shifts, struct shift, shifts->len - 1);
		}
		last->end = MAX(last->end, thread->end);
		last->most_cpu_ns = MAX(last->most_cpu_ns, strand->cpu_ns);
	}
	return shifts;
}

static double part_in_shifts(const GArray *shifts, uint64_t begin, uint64_t end)
{
	const struct shift *all = (const void *)shifts->data;
	uint64_t ns = 0;

	for (guint i = FIRST_WHERE(j, shifts->len, all[j].end > begin);
	     i < shifts->len && all[i].begin < end; i++)
		ns += overlap_of(all[i].begin, all[i].end, begin, end);
	return ns ? (double)ns / (double)(end - begin) : 0;
}

static bool helps_during(const struct plan *plan, const struct strand *strand, const GArray *shifts)
{
	uint64_t burst_begin =
		MAX(graph_thread(plan->graph, strand->thread)->start, plan->window->begin);
	double help_ns = 0, work_ns = 0;

	EACH_STEP (i, strand) {
		const struct step *step = window_step(plan->window, i);
		help_ns += step->cpu_ns * part_in_shifts(shifts, burst_begin, step->begin);
		burst_begin = step->end;
	}
	for (guint i = 0; i < shifts->len; i++)
		work_ns += g_array_index(shifts, struct shift, i).most_cpu_ns;
	return help_ns > work_ns / LEAST_HELP_PART;
}

/* Those that are alive at one time make a round. */
void balance_pool(const struct plan *plan, const struct change *change, struct cost *costs)
{
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	g_autoptr(GArray) shifts = shifts_of(plan, change->pool);
	uint64_t round = 0, round_end = 0;

	EACH_STRAND (strand, plan->window) {
		const struct graph_thread *thread = graph_thread(plan->graph, strand->thread);
		if (!costs_name_thread(change->pool, strand->thread) &&
		    !(costs_name_thread(change->namesakes, strand->thread) &&
		      helps_during(plan, strand, shifts)))
			continue;
		round += thread->start >= round_end;
		round_end = MAX(round_end, thread->end);
		g_array_append_vals(shares, &(struct share){round, strand->first, strand->end}, 1);
	}
	even_out(shares, costs);
}
