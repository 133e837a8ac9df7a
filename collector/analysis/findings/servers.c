/* What a server's requests wait for, and what they queue behind. */
#include "analysis/findings/culprit.h"
#include "analysis/findings/detector.h"

/* Shares of the requests' time, and of the slowest ones' time. */
#define LEAST_SHARE 0.1
#define LEAST_TAIL_SHARE 0.4
/* With one request for each worker, none is queued. */
#define WAITING_FOR_EACH 1.5
/* A stall is rare, but it is what users ask about: it ranks like a cost of this much. */
#define STALL_WEIGHT 0.4

enum {
	LEAST_STALL_NS = 20000000,
	STALL_OVER_MEDIAN = 50,
	LEAST_CHANGES = 5,
	MORE_WORKERS = 4,
	/* A call that takes less of the time than this would make it is another one. */
	MOST_FOLLOWERS = 100,
};

#define PART(parts, i) (&g_array_index(parts, struct request_part, i))

/* Generated code without names has another address each time that it is compiled. */
static bool is_same_place(const struct search *search, const struct request_part *a,
			  const struct request_part *b)
{
	return a->activity == b->activity && a->class == b->class &&
	       (a->stack == b->stack ||
		(a->call == b->call &&
		 g_str_has_prefix(summary_site(search->summary, a->stack)->function, "0x") &&
		 g_str_has_prefix(summary_site(search->summary, b->stack)->function, "0x")));
}

/* With group commit, most requests wait for a thread that waits for the disk. */
static bool waits_behind(const struct request_part *waiter, const struct request_part *part)
{
	return call_waits_for_device(part->call) && waiter->cause.doing_call == part->call &&
	       waiter->ns < MOST_FOLLOWERS * part->ns;
}

static double share_of(const struct search *search, const GArray *parts,
		       const struct request_part *part, bool with_followers)
{
	uint64_t total = 0, own = 0;

	for (guint i = 0; i < parts->len; i++) {
		const struct request_part *other = PART(parts, i);
		total += other->ns;
		if (is_same_place(search, other, part) ||
		    (with_followers && waits_behind(other, part)))
			own += other->ns;
	}
	return (double)own / (double)MAX(total, 1);
}

static const struct single_request *slowest_of(const struct request_row *row)
{
	return &g_array_index(row->slowest, struct single_request, 0);
}

static struct instance instance_of(const struct single_request *request)
{
	return (struct instance){request->begin, request->end, request->thread_index};
}

static bool is_known(const struct search *search, const struct request_part *part)
{
	for (guint i = 0; i < search->suspects->len; i++) {
		const struct finding *other = &g_array_index(search->suspects, struct finding, i);
		if ((other->kind == FINDING_IO || other->kind == FINDING_REQUEST_WAIT) &&
		    is_same_place(search, other->request.part, part))
			return true;
	}
	return false;
}

static void detect_waits(struct search *search, const struct request_row *row, const GArray *parts,
			 double least)
{
	for (guint i = 0, found = 0; i < parts->len && found < MOST_SUSPECTS; i++) {
		const struct request_part *part = PART(parts, i);
		if (part->activity != REQUEST_WAITING || !part->stack || part->class == WAIT_LOCK ||
		    share_of(search, parts, part, true) < least || is_known(search, part))
			continue;
		g_autofree char *place = search_place_to_type(search, part->stack);
		bool is_io = part->class == WAIT_IO && part->cause.thread_index == NO_THREAD;
		struct finding *finding =
			suspect_add(search, is_io ? FINDING_IO : FINDING_REQUEST_WAIT,
				    summary_site(search->summary, part->stack)->function,
				    part->stack, instance_of(slowest_of(row)));
		finding->request = (struct request_details){
			row, part, share_of(search, row->parts, part, false),
			share_of(search, row->tail_parts, part, false),
			share_of(search, row->parts, part, true)};
		finding->burden = NEEDS_NOTHING;
		finding->delay_ns = (uint64_t)(finding->request.share * (double)row->total_ns);
		finding->cost_share =
			MAX(finding->request.held_up_share, finding->request.tail_share / 4);
		suspect_add_fix(finding, FIX_REMOVE_WAITS, place, LEAST_GAIN);
		found++;
	}
}

static void detect_stall(struct search *search, const struct request_row *row)
{
	const struct single_request *slowest = slowest_of(row);
	uint64_t ns = slowest->end - slowest->begin;
	const struct request_part *part = slowest->parts->len ? PART(slowest->parts, 0) : NULL;

	if (!part || ns < LEAST_STALL_NS ||
	    ns < STALL_OVER_MEDIAN * histogram_percentile(&row->lengths, 0.5))
		return;
	struct finding *finding =
		suspect_add(search, FINDING_STALL, row->name, part->stack, instance_of(slowest));
	finding->request = (struct request_details){row, part};
	finding->burden = NEEDS_NOTHING;
	finding->delay_ns = ns;
	finding->cost_share = STALL_WEIGHT * MIN((double)ns / LEAST_STALL_NS / 5, 1);
}

static bool is_in_thread(const struct sampled *sampled, const void *index)
{
	return sampled->first.thread_index == *(const uint32_t *)index;
}

/* Of the requests' time, in waits that a thread of this one's pool ended. */
static double share_awaiting(const struct search *search, const struct request_row *row,
			     const struct thread_row *thread)
{
	uint64_t ns = 0;

	for (guint i = 0; i < row->parts->len; i++) {
		const struct request_part *part = PART(row->parts, i);
		const struct thread_row *cause =
			summary_thread(search->summary, part->cause.thread_index);
		if (part->activity == REQUEST_WAITING && part->class != WAIT_LOCK && cause &&
		    cause->pool == thread->pool)
			ns += part->ns;
	}
	return (double)ns / (double)MAX(row->total_ns, 1);
}

/* Threads of one name may have several jobs. These are those that do what this one does. */
static uint32_t count_workers(const struct search *search, const struct request_row *row,
			      const struct thread_row *thread)
{
	uint32_t count = 0;

	if (evidence_of_thread(search->evidence, thread->index)->answers)
		return thread->pool->thread_count;
	for (guint i = 0; i < search->summary->threads->len; i++) {
		const struct thread_row *other = search->summary->threads->pdata[i];
		count += other->pool == thread->pool &&
			 summary_busy_share(row, other) > SATURATED / 2 &&
			 !evidence_of_thread(search->evidence, other->index)->answers;
	}
	return count;
}

/*
 * Requests queue for a thread that answers many clients, or that works for those which do. One that
 * serves a single connection is busy whenever its client is, and keeps no other waiting.
 */
static bool has_queue(const struct search *search, const struct request_row *row,
		      const struct thread_row *thread)
{
	const struct thread_evidence *seen = evidence_of_thread(search->evidence, thread->index);

	if (!seen->answers) {
		double share = share_awaiting(search, row, thread);
		double waiting = share * (double)row->total_ns / row->period_ns;
		return share >= LEAST_TAIL_SHARE &&
		       waiting > WAITING_FOR_EACH * count_workers(search, row, thread);
	}
	return seen->changes_of_client > MAX(seen->answers / 4, LEAST_CHANGES) &&
	       seen->answers >= row->lengths.count / 100;
}

static void detect_saturation(struct search *search, const struct request_row *row)
{
	const struct thread_row *busiest = NULL;
	double period = row->period_ns, most = SATURATED;

	for (guint i = 0; i < search->summary->threads->len; i++) {
		const struct thread_row *thread = search->summary->threads->pdata[i];
		/* One that waits for a thread or a lock is not the end of the queue. */
		const uint64_t *blocked = thread->activity.blocked_ns;
		double busy = summary_busy_share(row, thread) -
			      (double)(blocked[WAIT_JOIN] + blocked[WAIT_LOCK]) / period;
		if (busy > most && has_queue(search, row, thread)) {
			most = busy;
			busiest = thread;
		}
	}
	if (!busiest)
		return;
	bool answers = evidence_of_thread(search->evidence, busiest->index)->answers;
	struct saturation_details details = {
		busiest->pool, MIN(most, 1),
		(double)busiest->activity.state_ns[STATE_RUNNING] / period,
		answers ? share_of(search, row->parts, &(struct request_part){REQUEST_QUEUED},
				   false)
			: share_awaiting(search, row, busiest),
		count_workers(search, row, busiest)};
	struct finding *finding =
		suspect_add(search, FINDING_SATURATION, busiest->pool->label, busiest->entry_stack,
			    (struct instance){row->first_begin, row->last_end, busiest->index});
	finding->site = culprit_among(search, is_in_thread, &busiest->index).frame ?: finding->site;
	finding->saturation = details;
	finding->burden = NEEDS_NOTHING;
	/* Where it is mostly off its core, more threads are a cheap and certain gain. */
	finding->cost_share =
		MAX(details.queued_share,
		    details.running_share < most / 2 ? LEAST_TAIL_SHARE : STALL_WEIGHT / 2);
	suspect_add_fix(finding, FIX_WORKERS, busiest->pool->label, LEAST_GAIN)->count =
		MORE_WORKERS * details.workers;
}

void detect_in_requests(struct search *search)
{
	const struct request_row *row = summary_served(search->summary);

	if (!row)
		return;
	detect_waits(search, row, row->parts, LEAST_SHARE);
	detect_waits(search, row, row->tail_parts, LEAST_TAIL_SHARE);
	detect_stall(search, row);
	detect_saturation(search, row);
}
