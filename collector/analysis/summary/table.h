/* What the files that fill a summary share. */
#pragma once

#include "analysis/summary.h"
#include "base/numbers.h"

struct table {
	/* The observer's context is the table's own state. */
	struct timeline_observer (*start)(struct summary *summary);
	/* Publishes its rows in the summary and frees that state. */
	void (*finish)(void *context);
};

extern const struct table threads_table, cpus_table, locks_table, waits_table, slowest_table,
	regions_table, series_table, functions_table, calls_table, requests_table, openmp_table;

/* What outlives the replay. */
struct summary_tables {
	GStringChunk *names;
	struct lock_row **lock_by_object;

	GPtrArray *shared_groups; /* owns the groups of more than one lock */
	struct sites *sites;
	GHashTable *site_by_stack;
};

/* One copy of each text, so that names compare as pointers. It lives as long as the summary. */
const char *summary_intern(struct summary *summary, const char *text);

/* For comparison functions: the larger first. */
#define DESCENDING(a, b) compare_numbers(b, a)
/* The row that g_ptr_array_sort() passes. */
#define SORTED_ROW(pointer) (*(void *const *)(pointer))

/* sites.c */

struct sites *sites_new(const struct definitions *definitions);
void sites_free(struct sites *sites);
/* The first stack that was seen to read like this one. */
uint32_t sites_same_stack(struct sites *sites, uint32_t stack);
/*
 * The place of a row among those that `owner` has; NULL in it at first. `variant` tells apart
 * rows of one stack. The stack is one that sites_same_stack() gave.
 */
void **sites_slot(struct sites *sites, const void *owner, uint32_t stack, uint32_t variant);
/* Finds a row in *rows, making it and the array if need be. */
struct site_row *sites_row(struct sites *sites, GPtrArray **rows, uint32_t stack, uint32_t variant);
/* Adds a row that has only a call site to the row with its callers, if there is just one. */
void sites_join_partial(const struct sites *sites, GPtrArray *rows);
void site_add(struct site_row *site, uint32_t thread_index, uint64_t ns);
int site_compare(const struct site_row *a, const struct site_row *b);
/* It accepts NULL. */
void rows_free(GPtrArray *rows);

/* activity.c */

/* One for each counter of the run, all UNMEASURED. */
struct counter_delta *counters_new(const struct summary *summary);
/* A sum that lacks some of its terms is an estimate. `first` says that it has none yet. */
void counters_add(const struct summary *summary, struct counter_delta *sum,
		  const struct counter_delta *term, bool first);
void allocator_add(struct allocator_delta *sum, const struct allocator_delta *term);
#define ALLOCATOR_UNMEASURED ((struct allocator_delta){UNMEASURED, UNMEASURED, UNMEASURED})
void activity_init(const struct summary *summary, struct activity *activity);
void activity_add(const struct summary *summary, struct activity *sum, const struct activity *term,
		  bool first);

/* Each runs after the tables that it reads. */
void pools_gather(struct summary *summary);
void lock_groups_gather(struct summary *summary);
int lock_compare(const void *a, const void *b);
void lock_row_free(void *row);

/* pieces.c. `cut` is a pair table of the caller's. */

/* The length of the pieces that this one continues, or UNMEASURED if it is the first. */
uint64_t pieces_join(GHashTable *cut, uint32_t thread_index, uint32_t subject, bool carried,
		     bool unfinished, uint64_t ns);
/* Adds a piece to a histogram, or lengthens the earlier ones there. Returns true for the latter. */
bool pieces_add(GHashTable *cut, struct histogram *histogram, uint32_t thread_index,
		uint32_t subject, bool carried, bool unfinished, uint64_t ns);
/* The same for a wait. One that stands for several between two looks is that many equal ones. */
bool pieces_add_wait(GHashTable *cut, struct histogram *histogram, const struct wait *wait);
