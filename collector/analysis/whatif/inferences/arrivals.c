/*
 * A client outside the recording is taken to send its next request some time after its last answer.
 * Where the server was waiting for the request, that think time is known. Where it was not, the
 * request lay in the socket, and the usual think time stands in:
 *
 *   SEND   (idle) 80 µs   RECEIVE          thinks for 80 µs
 *   SEND   ====== 900 µs  RECEIVE          thinks for 80 µs too, and was queued for 820
 */
#include "analysis/whatif/inferences/inferences.h"

#include "base/numbers.h"

#include <math.h>

enum {
	LEAST_REQUESTS = 20,
	SELDOM_PART = 50,
};

struct exchange {
	uint64_t time;
	uint32_t step;
};

struct connection {
	uint32_t last_answer; /* a step, or 0 */
	uint32_t open;        /* the arrival that is not answered yet, or 0 */
	bool is_inside;       /* its client is recorded too */
};

static bool was_awaited(const struct plan *plan, uint32_t receive)
{
	const struct step *step = window_step(plan->window, receive);

	for (step--; step->kind == STEP_ACQUIRE || step->kind == STEP_RELEASE;)
		step--;
	return step->kind == STEP_WAIT && step->wait.cause == CAUSE_OUTSIDE &&
	       step->wait.blocked_ns > 0;
}

/* Returns the usual think time. */
static uint64_t pair_up(struct plan *plan, const GArray *exchanges, struct connection *connections)
{
	g_autoptr(GArray) thinks = g_array_new(false, false, sizeof(uint64_t));
	uint32_t latest_answer = 0;

	for (guint i = 0; i < exchanges->len; i++) {
		uint32_t index = g_array_index(exchanges, struct exchange, i).step;
		const struct step *step = window_step(plan->window, index);
		struct connection *connection =
			&connections[step->kind == STEP_SEND ? step->transfer.reverse : step->node];
		if (step->kind == STEP_SEND) {
			plan->rules[index].answers = connection->open;
			*connection = (struct connection){latest_answer = index, 0,
							  connection->is_inside};
		} else if (!connection->open) {
			/* A new connection takes the place of one that has just been served. */
			struct arrival arrival = {index, connection->last_answer ?: latest_answer,
						  step->begin, connection->is_inside};
			uint64_t think =
				arrival.after
					? excess(step->begin,
						 window_step(plan->window, arrival.after)->begin)
					: 0;
			plan->between_ns += (double)think;
			if (arrival.after && was_awaited(plan, index))
				g_array_append_val(thinks, think);
			connection->open = g_array_append_val(plan->arrivals, arrival)->len - 1;
		}
	}
	g_array_sort(thinks, compare_keys);
	/* A server that seldom waits sees only the longest of them. */
	return thinks->len ? part_of(g_array_index(thinks, uint64_t, thinks->len / 2),
				     MIN(2 * thinks->len, plan->arrivals->len), plan->arrivals->len)
			   : 0;
}

static void gate_arrival(struct plan *plan, uint32_t number, uint64_t usual_think, double unqueued)
{
	struct arrival *arrival = PLAN_AT(plan, arrival, arrivals, number);
	struct gate gate = {GATE_ARRIVAL, BY_ARRIVALS};

	plan->rules[arrival->step].arrival = number;
	if (arrival->is_inside)
		return;
	if (arrival->after) {
		uint64_t answered = window_step(plan->window, arrival->after)->begin;
		if (!was_awaited(plan, arrival->step))
			arrival->time = MIN(arrival->time, answered + usual_think);
		gate.first_mark = plan_add_mark(plan, (struct point){arrival->after, 1});
		gate.period_ns = (float)((double)excess(arrival->time, answered) * unqueued);
	}
	plan_set_gate(plan, arrival->step, gate);
	plan_note_firing(plan, BY_ARRIVALS, arrival->step, 0);
}

/* The server's rate is measured between these two answers, which leaves out its start and end. */
static void choose_measured(struct plan *plan, const GArray *exchanges)
{
	g_autoptr(GArray) times = g_array_new(false, false, sizeof(uint64_t));

	for (guint i = 0; i < exchanges->len; i++)
		if (plan->rules[g_array_index(exchanges, struct exchange, i).step].answers)
			g_array_append_val(times,
					   g_array_index(exchanges, struct exchange, i).time);
	if (times->len < LEAST_REQUESTS)
		return;
	plan->first_measured = times->len / LEAST_REQUESTS;
	plan->last_measured = times->len - plan->first_measured;
	plan->wall_ns = (double)(g_array_index(times, uint64_t, plan->last_measured - 1) -
				 g_array_index(times, uint64_t, plan->first_measured - 1));
}

/* Where clients share the cores, and those are full, most of their think time is waiting for one.
 */
static double unqueued_share(const struct plan *plan)
{
	const struct graph *graph = plan->graph;
	double serving_ns = plan->wall_ns * (plan->last_measured + plan->first_measured) /
			    (plan->last_measured - plan->first_measured);
	double own_ns = 0, others_ns = graph->others_ns * plan->window->wall_ns /
				       (double)MAX(trace_end_time(graph->trace), 1);

	EACH_STRAND (strand, plan->window)
		own_ns += strand->cpu_ns;
	return others_ns > 0 ? 1 - pow(MIN((own_ns + others_ns) / (graph->cores * serving_ns), 1),
				       2 * graph->cores)
			     : 1;
}

/*
 * A purge or a checkpoint comes by its own clock. Its edges would tie some request to that time,
 * and with it all later ones, so a wait for a thread that seldom takes part keeps its length.
 */
static void fix_waits_for_chores(struct plan *plan)
{
	g_autofree uint32_t *parts = g_new0(uint32_t, plan->window->strands->len);
	g_autofree bool *answers = g_new0(bool, plan->window->strands->len);

	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		answers[window_step(plan->window, i)->strand] |= plan->rules[i].answers != 0;
		if (plan->rules[i].edge)
			parts[plan_waker_strand(plan, i)]++;
	}
	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		const struct step *step = window_step(plan->window, i);
		if (plan->rules[i].edge && step->wait.call && !step->wait.idle &&
		    answers[step->strand] && !answers[plan_waker_strand(plan, i)] &&
		    parts[plan_waker_strand(plan, i)] < plan->arrivals->len / SELDOM_PART)
			plan_set_gate(plan, i, (struct gate){GATE_FIXED, BY_ARRIVALS});
	}
}

void infer_arrivals(struct plan *plan)
{
	g_autofree struct connection *connections =
		g_new0(struct connection, plan->graph->nodes->len);
	g_autoptr(GArray) exchanges = g_array_new(false, false, sizeof(struct exchange));

	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		const struct step *step = window_step(plan->window, i);
		connections[step->node].is_inside |= step->kind == STEP_SEND;
		if ((step->kind == STEP_SEND || step->kind == STEP_RECEIVE) &&
		    step->transfer.serving && step->transfer.reverse)
			g_array_append_vals(exchanges, &(struct exchange){step->begin, i}, 1);
	}
	g_array_sort(exchanges, compare_keys);
	uint64_t usual_think = pair_up(plan, exchanges, connections);
	choose_measured(plan, exchanges);
	double unqueued = plan->last_measured ? unqueued_share(plan) : 1;
	for (uint32_t i = 1; plan->last_measured && i < plan->arrivals->len; i++)
		gate_arrival(plan, i, usual_think, unqueued);
	for (uint32_t i = 0; plan->last_measured && i < plan->window->steps->len; i++) {
		const struct step *step = window_step(plan->window, i);
		enum object_kind kind = graph_node(plan->graph, step->node)->kind;
		bool is_for_clients =
			kind == OBJECT_LISTENER ||
			(connections[step->node].last_answer && !connections[step->node].is_inside);
		if (step_waits(step, WAIT_IO) && !step->wait.for_room &&
		    step->wait.cause != CAUSE_OBSERVED && is_for_clients)
			plan_set_gate(plan, i, (struct gate){GATE_OPEN, BY_ARRIVALS});
	}
	if (plan->last_measured)
		fix_waits_for_chores(plan);
}
