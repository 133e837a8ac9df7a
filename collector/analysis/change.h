/* A fix, as data: what a prediction supposes to be different. A zeroed change changes nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* It owns all that it points to. Any pointer may be NULL. */
struct change {
	/* The share of their time that the four things below save. */
	double saving;
	bool *faster_locks; /* by object: their critical sections */
	char *function, *region;
	GArray *faster_threads; /* the timeline's indexes: all of their work */

	bool *removed_locks;     /* by object: nobody waits for them */
	bool *balanced_barriers; /* by object: their threads do equal work in each round */
	bool *skipped_stacks;    /* by stack: nobody waits, sleeps or yields there */
	bool *skipped_calls;     /* by call: the same, wherever it is made */
	bool *prompt_stacks;     /* by stack: a poll there ends as soon as its cause comes */
	uint32_t stack_count;    /* of those two */

	GArray *pool;      /* the indexes of like threads, in one process or in several */
	bool balanced;     /* they share their work equally */
	GArray *namesakes; /* of that pool's name but not of it: they share in it if they help it */
	uint32_t workers;  /* there are this many of them; 0 for as many as there were */

	double cores; /* 0: those that the run had */
	double load;  /* requests arrive this many times as often; 0 for as they did */
};

void change_clear(struct change *change);

typedef struct change Change;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)
