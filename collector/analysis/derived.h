/* Figures that are the ratio of two counters. */
#pragma once

#include "timeline/timeline.h"

struct derivation {
	const char *name;  /* in JSON */
	const char *label; /* in text */
	bool is_share;
	const char *const *numerators, *const *denominators; /* the names that each goes by */
};

/* It ends with a row that has no name. */
extern const struct derivation derivations[];

struct derived {
	bool asked_for; /* the run names both counters, whether or not they worked */
	bool estimated;
	double value; /* or NAN */
};

struct derived derive(const struct run *run, const struct counter_delta *counters,
		      const struct derivation *rule);
