#include "analysis/whatif/traffic.h"

#include "base/numbers.h"

void traffic_init(struct traffic *traffic, const struct plan *plan, double load,
		  struct histogram *latencies)
{
	*traffic = (struct traffic){plan, load, g_new0(double, plan->arrivals->len),
				    .latencies = latencies};
}

/* With another load, clients keep to a timetable instead of waiting for their answers. */
double traffic_arrival_time(const struct traffic *traffic, const struct meetings *meetings,
			    uint32_t step)
{
	const struct plan *plan = traffic->plan;
	const struct rule *rule = &plan->rules[step];
	uint64_t time = PLAN_AT(plan, arrival, arrivals, rule->arrival)->time,
		 first = PLAN_AT(plan, arrival, arrivals, 1)->time;

	if (traffic->load > 0 || !rule->gate.first_mark)
		return (double)excess(first, plan->window->begin) +
		       (double)excess(time, first) / (traffic->load > 0 ? traffic->load : 1);
	return meetings->reached_at[rule->gate.first_mark] + rule->gate.period_ns;
}

/* A recorded request begins when it is read. But the queue before that is what more load is about.
 */
void traffic_note_request(struct traffic *traffic, uint32_t arrival, double sent, double now)
{
	traffic->arrived_at[arrival] = traffic->load > 0 ? sent : MAX(sent, now);
}

void traffic_note_answer(struct traffic *traffic, uint32_t arrival, double now)
{
	if (++traffic->answers == traffic->plan->first_measured)
		traffic->first_measured_at = now;
	if (traffic->answers == traffic->plan->last_measured)
		traffic->last_measured_at = now;
	if (traffic->latencies && traffic->arrived_at[arrival] > 0)
		histogram_add(traffic->latencies,
			      (uint64_t)MAX(now - traffic->arrived_at[arrival], 1));
}

double traffic_finish(struct traffic *traffic, double length_ns)
{
	g_free(traffic->arrived_at);
	return traffic->last_measured_at > 0
		       ? traffic->last_measured_at - traffic->first_measured_at
		       : length_ns;
}
