/* Which locks were taken inside which, as lock_order.c gathers it and order_search.c reads it. */
#pragma once

#include "analysis/lock_order.h"

/* One life of a lock, from its init or first use until it is destroyed. */
struct lock_node {
	uint32_t number;
	GPtrArray *edges, *reverse_edges; /* struct order_edge, leaving it and reaching it */
	uint32_t live_in, live_out;       /* for the search */
	bool on_trail, pruned;
};

struct lock_use {
	const struct lock_node *node;
	uintptr_t reader; /* as wide as the pointer, so that sets of these compare as bytes */
};

/* One way in which an edge came about. */
struct witness {
	struct inversion_step step; /* the first time */
	uint64_t last_time;
	uint64_t era;    /* of its thread */
	GBytes *lockset; /* struct lock_use for all that the thread held; equal sets are one */
	bool held_as_reader, wanted_as_reader;
};

struct order_edge {
	uint64_t key;
	struct lock_node *from, *to;
	GArray *witnesses;
	uint32_t replaced; /* witnesses, once there was no room for more */
	bool in_cycle;
	bool explained; /* it is in a shorter cycle than those now sought */
};

/* From `since` on, a thread comes after all that another did until `until`. */
struct precedent {
	uint64_t since, until;
	uint32_t thread_index;
};

struct order_graph {
	const struct definitions *definitions;
	GPtrArray *nodes;
	GPtrArray *precedents; /* by thread index, a GArray in order of time */
};

/* Adds to `inversions` the cycles that could deadlock. */
void order_search(const struct order_graph *graph, struct inversions *inversions);
