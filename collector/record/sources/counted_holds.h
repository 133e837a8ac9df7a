/*
 * Finds the holds that a thread has only counted and that last, or that never end, so that those
 * who wait for them have someone to blame:
 *
 *   look    sees the hold in the thread's slot
 *   look    sees the same one: emits its ACQUIRE (LATE), and marks it
 *           the thread finds the mark, and logs the acquisition, which we drop, and the release
 *
 * A thread that releases just as the mark is set logs nothing. A later look then ends the hold.
 */
#pragma once

#include "record/sources/slots.h"

/* The slots are ahead of the merge, so it takes two looks to know that a hold belongs here. */
enum hold_look {
	LOOK_AGAIN_LATER,
	LOOK_AT_RESUME, /* one is enough for a hold that was taken during the pause */
	LOOK_LAST,      /* one has to do */
};

/* Between merges. */
void counted_holds_look(struct sink *sink, const struct session *session, struct slot_source *slot,
			enum hold_look look);
void counted_holds_look_at_all(struct sink *sink, const struct session *session,
			       const struct process_table *processes, enum hold_look look);
/* For the thread's own record of a late acquisition. True if that has been emitted already. */
bool counted_holds_settle(struct slot_source *slot, const struct record *record);
