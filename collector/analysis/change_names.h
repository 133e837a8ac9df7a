/* Finds what the user named. A name that is not in the trace fails, and the nearest is offered. */
#pragma once

#include "analysis/change.h"
#include "analysis/summary.h"
#include "base/error.h"

/*
 * Sets `objects` (one for each number) for the lock with this id, or for all those of this name,
 * this array or this place in the source. With `any_wait`, semaphores and futexes count as locks.
 */
MUST_CHECK bool names_find_locks(const struct definitions *definitions, const char *typed,
				 bool any_wait, bool *objects, GError **error);
/* The same for barriers. */
MUST_CHECK bool names_find_barriers(const struct definitions *definitions, const char *typed,
				    bool *objects, GError **error);
MUST_CHECK bool names_find_function(const struct definitions *definitions, const char *typed,
				    GError **error);
MUST_CHECK bool names_find_region(GHashTable *regions, const char *typed, GError **error);

/* "parse" also names "parse.part.0" and "json::Reader::parse(char const*)". */
bool names_function_matches(const char *function, const char *typed);
/* For each stack, whether one of its frames is that function. The caller frees it. */
bool *names_stacks_with(const struct definitions *definitions, const char *typed);
/* `name` as the report shortens it, unless that would find other objects too. The caller frees it.
 */
char *names_to_type(const struct definitions *definitions, uint32_t object, const char *name);

/*
 * Sets `stacks` (one for each number) for those that pass through a place, as the text shows it:
 * "take (pool.c:7)", "take", "pool.c:7", or several of these, callee first, between " < ".
 */
MUST_CHECK bool change_stacks_at(const struct definitions *definitions, const char *typed,
				 bool *stacks, GError **error);
/*
 * The indexes of the threads in the pools of this name or, failing that, of the threads with this
 * name or tid. NULL if there are none.
 */
GArray *change_find_pool(const struct summary *summary, const char *typed, GError **error);
/* What `--balance` names: sets `balanced_barriers`, or else `balanced` and its threads. */
MUST_CHECK bool change_find_balance(const struct summary *summary, const char *typed,
				    struct change *change, GError **error);
