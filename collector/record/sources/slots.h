/* The threads' slots in shared memory: draining their rings, answering them, and reusing them. */
#pragma once

#include "record/processes/watches.h"
#include "record/transport/merge.h"

struct slot_source {
	struct source source;
	struct slot_table *table;
	uint32_t index;
	uint64_t offset;
	struct shared_slot *shared;
	struct ring_reader ring;
	struct count_entry *extension;
	uint64_t extension_offset;

	/* Cleared for each new owner. */
	struct slot_owner {
		uint32_t pid, tid; /* in our namespace; 0 until its first record is in */
		struct tracked_thread *thread; /* NULL until that record is taken */
		bool is_gone;                  /* nothing will write to it again */
		bool is_ending; /* as of the last drain, and the kernel will not tell of its end */
		bool has_own_pids; /* it is in another pid namespace */
		/* We cannot find it there, so we will never know that it has gone. */
		bool is_hidden;
		uint64_t expected_since;
		uint64_t gone_by; /* read after it was found gone, so later than its last moment */
		uint64_t announced_wait; /* ticks */
		uint64_t lost_reported;
		uint64_t bytes_drained;
		GArray *sightings; /* of counted_holds.c */
		/* Of counts.c. The tables are sparse: by an entry's index, 1 + its binding's. */
		GArray *bindings, *binding_positions;
		uint64_t counted_at, yields_reported;
		uint64_t earned, paid_cpu_ns; /* of earnings.c */
	} owner;
};

/* `take` is given each record in its turn, with `context` and the slot's source. */
struct slot_table *slot_table_new(struct sink *sink, struct session *session,
				  struct process_table *processes, struct watch_table *watches,
				  record_taker *take, void *context);
void slot_table_free(struct slot_table *table);

/*
 * Copies out what the threads have committed, and adds their sources to `sources`. Returns how
 * far the merge may go, at most `limit`.
 */
uint64_t slots_drain(struct slot_table *table, GPtrArray *sources, uint64_t limit);
/* Frees the slots of threads that are gone. */
void slots_recycle(struct slot_table *table);
struct slot_source *slots_find(const struct slot_table *table, uint64_t index);

/* Whether the thread has told of anything that the merge has yet to reach. */
bool slot_has_news(const struct slot_source *slot);

/* Its process is exiting, and the thread waits for slots_answer_leaving(). */
void slots_leave(struct slot_table *table, struct slot_source *slot);
/* Lets the leaving processes go. The last to have asked gets `answer`. */
void slots_answer_leaving(struct slot_table *table, enum answer answer);
void slot_answer(struct slot_source *slot, enum answer answer);
/* Emits a LOST event for all that the thread has lost up to `total`. */
void slot_report_lost(struct sink *sink, struct slot_source *slot, uint64_t total);
/* The same for what it has not logged yet, at its end. */
void slot_report_losses(struct sink *sink, struct slot_source *slot);
