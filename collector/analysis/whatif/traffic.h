#pragma once

#include "analysis/histogram.h"
#include "analysis/whatif/meetings.h"

/* The requests of a simulated server: when each comes, and how long it takes. */
struct traffic {
	const struct plan *plan;
	double load;        /* as in struct change */
	double *arrived_at; /* by arrival */
	uint32_t answers;
	double first_measured_at, last_measured_at;
	struct histogram *latencies; /* or NULL */
};

void traffic_init(struct traffic *traffic, const struct plan *plan, double load,
		  struct histogram *latencies);
/* When the request that this step reads is there, once the mark of its gate is reached. */
double traffic_arrival_time(const struct traffic *traffic, const struct meetings *meetings,
			    uint32_t step);
void traffic_note_request(struct traffic *traffic, uint32_t arrival, double sent, double now);
void traffic_note_answer(struct traffic *traffic, uint32_t arrival, double now);
/* Returns how long the measured answers took, or else `length_ns`. */
double traffic_finish(struct traffic *traffic, double length_ns);
