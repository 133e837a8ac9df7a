/* A gap in the recording cuts a wait, hold or region into pieces, which count as one. */
#include "analysis/summary/table.h"

struct cut_piece {
	uint64_t key;
	uint64_t ns; /* of all its pieces so far */
};

uint64_t pieces_join(GHashTable *cut, uint32_t thread_index, uint32_t subject, bool carried,
		     bool unfinished, uint64_t ns)
{
	uint64_t key = pair_key(thread_index, subject);
	const struct cut_piece *earlier = carried ? g_hash_table_lookup(cut, &key) : NULL;
	uint64_t earlier_ns = earlier ? earlier->ns : UNMEASURED;

	if (unfinished)
		((struct cut_piece *)pair_table_entry(cut, key, sizeof *earlier))->ns =
			ns + (earlier ? earlier_ns : 0);
	else if (earlier)
		g_hash_table_remove(cut, &key);
	return earlier_ns;
}

bool pieces_add(GHashTable *cut, struct histogram *histogram, uint32_t thread_index,
		uint32_t subject, bool carried, bool unfinished, uint64_t ns)
{
	uint64_t earlier_ns = carried || unfinished ? pieces_join(cut, thread_index, subject,
								  carried, unfinished, ns)
						    : UNMEASURED;
	bool continues = earlier_ns != UNMEASURED && histogram_remove(histogram, earlier_ns);

	histogram_add(histogram, ns + (continues ? earlier_ns : 0));
	return continues;
}

bool pieces_add_wait(GHashTable *cut, struct histogram *histogram, const struct wait *wait)
{
	uint64_t ns = wait->end - wait->begin;
	/* The rounds of a wait for the GIL are pieces of one. */
	bool goes_on = wait->unfinished || (wait->for_gil && wait->result == RESULT_TIMED_OUT);

	if (wait->sampled && wait->calls > 1) {
		histogram_add_many(histogram, ns / wait->calls, (uint32_t)wait->calls);
		return false;
	}
	return pieces_add(cut, histogram, wait->thread->index, wait->object,
			  wait->carried || wait->for_gil, goes_on, ns);
}
