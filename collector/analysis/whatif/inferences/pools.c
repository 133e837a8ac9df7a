/*
 * Which worker did which job was chance, and a change deals them out anew. A worker's steps are cut
 * into jobs where it takes from its pool's queue:
 *
 *   A   take [job 1] take [job 4] take [end]
 *   B   take [job 2] take [job 3] take [end]      whoever is free does the next
 *
 * Like threads that have no queue, yet end together after unequal numbers of locks, share their
 * work too. A server's jobs go in the order in which their requests now arrive. Where a thread
 * reads and answers requests itself, as an event loop does, each is a job that another like it
 * could do.
 */
#include "analysis/whatif/inferences/inferences.h"

#include "base/numbers.h"

#define MANY UINT32_MAX

enum {
	TOLERATED_PART = 10,
	TOGETHER_PART = 50,
};

/* Who uses a stock: 1 + a strand, or MANY; and likewise the role that gives to it. */
struct users {
	uint32_t taker, giving_role;
	uint32_t takes, gives; /* of the strand that is being looked at */
};

struct team {
	uint64_t key; /* its role, and the stock that feeds it or 0 */
	GArray *strands;
	bool is_tied;        /* a job would not mean the same in another of its threads */
	bool reads, answers; /* requests */
};

struct cut {
	uint64_t time;
	uint32_t step;
};

static void note_user(uint32_t *user, uint32_t value)
{
	*user = !*user || *user == value ? value : MANY;
}

static uint32_t stock_taken(const struct plan *plan, uint32_t step)
{
	return plan->rules[step].gate.kind == GATE_TAKE ? plan->rules[step].gate.stock : 0;
}

/* The stock that it takes from most often, of those that others fill; or 0. A lock is none. */
static uint32_t input_of(const struct plan *plan, const struct strand *strand, struct users *users)
{
	uint32_t best = 0, role = graph_thread(plan->graph, strand->thread)->role;

	EACH_STEP (i, strand) {
		users[stock_taken(plan, i)].takes++;
		users[plan->rules[i].gives_to].gives++;
	}
	EACH_STEP (i, strand) {
		uint32_t stock = stock_taken(plan, i);
		const struct users *own = &users[stock];
		bool gives_back = own->gives && own->takes - own->gives <= 1;
		if (stock && own->giving_role != role && !gives_back &&
		    (!best || own->takes > users[best].takes))
			best = stock;
	}
	EACH_STEP (i, strand)
		users[stock_taken(plan, i)].takes = users[plan->rules[i].gives_to].gives = 0;
	return best;
}

static bool is_tied(const struct plan *plan, const struct strand *strand, const struct users *users,
		    uint32_t input)
{
	EACH_STEP (i, strand) {
		const struct gate *gate = &plan->rules[i].gate;
		uint32_t stock = stock_taken(plan, i);
		if (step_waits(window_step(plan->window, i), WAIT_BARRIER) ||
		    (stock && stock != input && users[stock].taker != MANY) ||
		    (!input && gate->kind != GATE_RECORDED && gate->kind != GATE_OPEN &&
		     gate->by != BY_REQUEST && gate->by != BY_UNKNOWN && gate->by != BY_ARRIVALS))
			return true;
	}
	return false;
}

/* A job cannot change threads while a lock is held. */
static void add_cuts(const struct plan *plan, const struct strand *strand, uint32_t input,
		     GArray *cuts)
{
	int held = 0;

	EACH_STEP (i, strand) {
		const struct step *step = window_step(plan->window, i);
		held -= step->kind == STEP_RELEASE;
		if (!held &&
		    (input ? stock_taken(plan, i) == input
			   : step->kind == STEP_ACQUIRE && plan_arbitrates(plan, step->node)))
			g_array_append_vals(cuts, &(struct cut){step->end, i}, 1);
		held += step->kind == STEP_ACQUIRE;
	}
}

/* Returns false if it mostly has several in hand, as one that reads a batch before it answers. */
static bool add_request_cuts(const struct plan *plan, const struct strand *strand, GArray *cuts)
{
	uint32_t requests = 0, alone = 0, in_hand = 0;
	int held = 0;

	EACH_STEP (i, strand) {
		const struct step *step = window_step(plan->window, i);
		held += (step->kind == STEP_ACQUIRE) - (step->kind == STEP_RELEASE);
		if (plan->rules[i].answers == in_hand)
			in_hand = 0;
		if (!plan->rules[i].arrival)
			continue;
		requests++;
		if (!held && !in_hand) {
			g_array_append_vals(cuts, &(struct cut){step->end, i}, 1);
			alone++;
		}
		in_hand = plan->rules[i].arrival;
	}
	return alone > requests / 2;
}

static double cpu_between(const struct plan *plan, uint32_t first, uint32_t last)
{
	double ns = 0;

	for (uint32_t i = first + 1; i <= last; i++)
		ns += window_step(plan->window, i)->cpu_ns;
	return ns;
}

/* The one thread that takes what this job gives first, or 0. */
static uint32_t client_of(const struct plan *plan, uint32_t first, const struct users *users)
{
	for (uint32_t i = first + 1;
	     !plan->rules[i].job && window_step(plan->window, i)->kind != STEP_END; i++) {
		uint32_t taker = users[plan->rules[i].gives_to].taker;
		/* Room in the queue is no answer. */
		if (plan->rules[i].gives_to && taker != MANY &&
		    !PLAN_AT(plan, stock, stocks, plan->rules[i].gives_to)->initial)
			return taker;
	}
	return 0;
}

/* Ties each job to its client's latest request, if nearly all answer one of several clients. */
static void order_by_arrival(struct plan *plan, struct pool *pool, const struct users *users)
{
	g_autoptr(GArray) requests = g_array_new(false, false, sizeof(struct cut));
	g_autofree uint32_t *latest = g_new0(uint32_t, plan->window->strands->len + 1);
	g_autofree uint32_t *request_of = g_new0(uint32_t, pool->job_count + 1);
	uint32_t answered = 0, clients = 0;

	for (uint32_t i = 0; i < plan->window->steps->len; i++)
		if (plan->rules[i].gives_to == pool->stock)
			g_array_append_vals(
				requests, &(struct cut){window_step(plan->window, i)->begin, i}, 1);
	g_array_sort(requests, compare_keys);
	for (uint32_t i = 0, next = 0; i < pool->job_count; i++) {
		uint32_t step = PLAN_AT(plan, job, jobs, pool->first_job + i)->step;
		uint32_t client = client_of(plan, step, users);
		for (; next < requests->len && g_array_index(requests, struct cut, next).time <=
						       window_step(plan->window, step)->end;
		     next++) {
			uint32_t request = g_array_index(requests, struct cut, next).step;
			latest[window_step(plan->window, request)->strand + 1] = request;
		}
		request_of[i] = latest[client] ?: i ? request_of[i - 1] : 0;
		answered += latest[client] != 0;
		if (latest[client])
			note_user(&clients, client);
	}
	pool->by_arrival =
		clients == MANY && answered >= pool->job_count - pool->job_count / TOLERATED_PART;
	for (uint32_t i = pool->job_count; pool->by_arrival && i-- > 0;) {
		struct rule *request = &plan->rules[request_of[i]];
		PLAN_AT(plan, job, jobs, pool->first_job + i)->next_readied = request->readies;
		request->readies = pool->first_job + i;
	}
}

static void add_job(struct plan *plan, uint32_t step, bool is_last)
{
	struct job job = {step, plan->pools->len, .is_last = is_last};

	plan->rules[step].job = plan->jobs->len;
	g_array_append_val(plan->jobs, job);
}

static void add_pool(struct plan *plan, const struct team *team, const struct users *users)
{
	g_autoptr(GArray) cuts = g_array_new(false, false, sizeof(struct cut));
	g_autoptr(GArray) last_steps = g_array_new(false, false, sizeof(uint32_t));
	uint64_t last_start = 0, first_end = UINT64_MAX, last_end = 0, fewest = UINT64_MAX,
		 most = 0;
	uint32_t input = (uint32_t)team->key;
	bool serves = !input && team->reads && team->answers;
	double cpu_ns = 0;

	for (guint i = 0; i < team->strands->len; i++) {
		const struct strand *strand =
			window_strand(plan->window, g_array_index(team->strands, uint32_t, i));
		guint before = cuts->len;
		if (!serves)
			add_cuts(plan, strand, input, cuts);
		if ((serves && !add_request_cuts(plan, strand, cuts)) || cuts->len == before)
			return;
		uint32_t last_step = g_array_index(cuts, struct cut, cuts->len - 1).step;
		cpu_ns +=
			cpu_between(plan, g_array_index(cuts, struct cut, before).step, last_step);
		g_array_append_val(last_steps, last_step);
		g_array_set_size(cuts, cuts->len - 1);
		fewest = MIN(fewest, cuts->len - before);
		most = MAX(most, cuts->len - before);
		last_start = MAX(last_start, window_step(plan->window, strand->first)->begin);
		first_end = MIN(first_end, window_step(plan->window, strand->end - 1)->end);
		last_end = MAX(last_end, window_step(plan->window, strand->end - 1)->end);
	}
	if (last_start >= first_end || !cuts->len)
		return;
	bool shares = input || (!serves && most - fewest > most / TOLERATED_PART &&
				last_end - first_end <= (last_end - last_start) / TOGETHER_PART);
	struct pool pool = {plan->jobs->len,
			    cuts->len,
			    input,
			    .by = shares ? BY_POOLS : BY_REQUEST,
			    .cpu_ns = cpu_ns,
			    .strands = g_array_ref(team->strands)};
	g_array_sort(cuts, compare_keys);
	for (guint i = 0; i < cuts->len; i++)
		add_job(plan, g_array_index(cuts, struct cut, i).step, false);
	for (guint i = 0; i < team->strands->len; i++) {
		struct strand_plan *strand =
			&plan->strands[g_array_index(team->strands, uint32_t, i)];
		strand->pool = plan->pools->len;
		strand->last_job = plan->jobs->len;
		add_job(plan, g_array_index(last_steps, uint32_t, i), true);
	}
	if (input)
		order_by_arrival(plan, &pool, users);
	if (shares && (pool.by_arrival || team->strands->len > 1))
		plan_note_firing(plan, BY_POOLS, g_array_index(cuts, struct cut, 0).step,
				 cuts->len);
	g_array_append_val(plan->pools, pool);
}

static void team_free(void *pointer)
{
	g_array_unref(((struct team *)pointer)->strands);
	g_free(pointer);
}

void infer_pools(struct plan *plan)
{
	g_autofree struct users *users = g_new0(struct users, plan->stocks->len);
	g_autoptr(GHashTable) teams = pair_table_new(team_free);

	for (uint32_t i = 0; i < plan->window->steps->len; i++) {
		note_user(&users[stock_taken(plan, i)].taker,
			  window_step(plan->window, i)->strand + 1);
		note_user(&users[plan->rules[i].gives_to].giving_role,
			  plan_thread_of(plan, i)->role);
	}
	for (uint32_t i = 0; i < plan->window->strands->len; i++) {
		const struct strand *strand = window_strand(plan->window, i);
		if (plan->strands[i].background)
			continue;
		uint32_t input = input_of(plan, strand, users);
		struct team *team = pair_table_entry(
			teams, pair_key(graph_thread(plan->graph, strand->thread)->role, input),
			sizeof *team);
		team->strands = team->strands ?: g_array_new(false, false, sizeof i);
		g_array_append_val(team->strands, i);
		team->is_tied |= is_tied(plan, strand, users, input);
		EACH_STEP (step, strand) {
			team->reads |= plan->rules[step].arrival != 0;
			team->answers |= plan->rules[step].answers != 0;
		}
	}
	g_autoptr(GList) all = g_list_sort(g_hash_table_get_keys(teams), compare_keys);
	for (GList *link = all; link; link = link->next) {
		const struct team *team = link->data;
		if (!team->is_tied || team->strands->len == 1)
			add_pool(plan, team, users);
	}
}
