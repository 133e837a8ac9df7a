/* Two runs side by side. docs/diff.md says how rows are matched and what counts as worse. */
#pragma once

#include "analysis/summary.h"

struct diff_row {
	char *name;
	/* A lock_row (of lock_groups), pool_row or region_row; NULL in the run that lacks it. */
	const void *old, *new;
	/* How much worse it got: 0.25 is 25%, and it may be infinite. 0 if it did not, or by too
	 * little to tell from noise. */
	double worsening;
};

/* What a request spends on one thing, on average. */
struct diff_wait {
	char *name;
	double old_ns, new_ns;
};

struct diff_requests {
	const struct request_row *old, *new;
	GPtrArray *waits; /* struct diff_wait, the largest change first; running is one of them */
	double mean_worsening, tail_worsening, rate_worsening;
};

struct diff {
	const struct summary *old, *new;
	bool same_work;        /* the runs made as many acquisitions and regions */
	double wall_worsening; /* 0 if those counts differ */
	/* struct diff_row, the largest change first; regions as a tree. NULL if either run did
	 * not measure them. */
	GPtrArray *locks, *threads, *regions;
	struct diff_requests *requests; /* NULL unless both are servers */
	GPtrArray *warnings;
	bool is_unfinished; /* one failed or was cut short, so its length means nothing */
	char *obstacle;     /* why a check of the two would prove nothing; or NULL */
};

struct diff *diff_of(const struct summary *old, const struct summary *new);
void diff_free(struct diff *diff);

/* For each second that was recorded. */
double diff_rate(const struct summary *summary, uint64_t amount);
/* `new` over `old`, less 1: infinite if there was none before, and 0 if there still is none. */
double diff_change(double old, double new);
/* UNMEASURED if locks were not recorded. */
uint64_t diff_lock_wait_ns(const struct summary *summary);

/* diff_match.c: each gives struct diff_row, in no particular order. */
GPtrArray *diff_match_locks(const struct summary *old, const struct summary *new);
GPtrArray *diff_match_pools(const struct summary *old, const struct summary *new);
/* The new run's in its order, then those that only the old one has. */
GPtrArray *diff_match_regions(const struct summary *old, const struct summary *new);

/* diff_requests.c */
struct diff_requests *diff_requests_of(const struct summary *old, const struct summary *new);
void diff_requests_free(struct diff_requests *requests);
double diff_request_mean(const struct request_row *row);
