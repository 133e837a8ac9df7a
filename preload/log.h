/* Writing records. The caller holds the thread's guard. */
#pragma once

#include "stack.h"

/* When the ring is filling, or records were lost. It may have to move *time on. */
COLD struct record *log_make_room(struct thread *self, enum record_kind kind, uint64_t bytes,
				  uint64_t *time);

/* Returns the record with its header filled in, to be committed; NULL if it is lost. */
ALWAYS_INLINE struct record *log_reserve(struct thread *self, struct record header,
					 size_t body_words)
{
	uint64_t words = RECORD_HEADER_WORDS + body_words;
	uint64_t used = ring_used(&self->ring);
	struct record *record = NULL;

	if (likely((used < self->ring.size / 4 || self->ring.head < self->next_bell) &&
		   self->lost == self->lost_logged))
		record = ring_reserve(&self->ring, used, words * 8);
	if (unlikely(!record)) {
		uint64_t time = header.time;
		record = log_make_room(self, header.kind, words * 8, &time);
		if (!record)
			return NULL;
		header.time = time;
	}
	/* The collector's core has these lines, and the program's next atomic would wait for them.
	 */
	prefetch_to_write((char *)record + 256);
	record->words = (uint16_t)words;
	record->kind = header.kind;
	record->call = header.call;
	record->flags = header.flags;
	record->result = header.result;
	record->stack = header.stack;
	record->argument_count = header.argument_count;
	record->frame_count = header.frame_count;
	record->time = header.time;
	record->object = header.object;
	return record;
}

ALWAYS_INLINE void log_commit(struct thread *self, size_t body_words)
{
	ring_commit(&self->ring, (RECORD_HEADER_WORDS + body_words) * 8);
}

ALWAYS_INLINE void log_record(struct thread *self, struct record header)
{
	if (likely(log_reserve(self, header, 0)))
		log_commit(self, 0);
}

/* Writes a whole record, which is then to be committed; NULL if it is lost. `stack` may be NULL. */
struct record *log_prepare(struct thread *self, const struct record *header,
			   const uint64_t *arguments, size_t argument_count,
			   const struct captured_stack *stack, size_t *body_words);

/* These return false if the record was lost. */
static inline bool log_full(struct thread *self, const struct record *header,
			    const uint64_t *arguments, size_t argument_count,
			    const struct captured_stack *stack)
{
	size_t body_words;

	if (!log_prepare(self, header, arguments, argument_count, stack, &body_words))
		return false;
	log_commit(self, body_words);
	return true;
}

/* The commonest records have no stack, or one of a single word. */
ALWAYS_INLINE void log_inline(struct thread *self, struct record header, const uint64_t *arguments,
			      size_t argument_count, enum record_stack extent, uint64_t frame)
{
	header.argument_count = (uint8_t)argument_count;
	header.frame_count = extent != RECORD_STACK_NONE;
	header.stack = extent & 15;

	struct record *record = log_reserve(self, header, argument_count + header.frame_count);
	if (unlikely(!record))
		return;
	for (size_t i = 0; i < argument_count; i++)
		record->body[i] = arguments[i];
	if (header.frame_count)
		record->body[argument_count] = frame;
	log_commit(self, argument_count + header.frame_count);
}

ALWAYS_INLINE void log_at_site(struct thread *self, struct record header, uint64_t site)
{
	log_inline(self, header, NULL, 0, RECORD_STACK_SITE, site);
}

void log_after_walk(struct thread *self, const struct record *header, const uint64_t *arguments,
		    size_t argument_count, const struct unwind_frame *caller,
		    enum stack_effort effort);

ALWAYS_INLINE void log_with_stack(struct thread *self, struct record header,
				  const uint64_t *arguments, size_t argument_count,
				  const struct unwind_frame *caller, enum stack_effort effort)
{
	const struct kept_stack *kept =
		effort == EFFORT_SITE ? NULL : kept_stack_find(self, caller);

	if (unlikely(effort != EFFORT_SITE && !kept)) {
		/* Field by field, so that the usual path can keep the header in registers. */
		struct record copy = {.kind = header.kind,
				      .call = header.call,
				      .flags = header.flags,
				      .result = header.result,
				      .time = header.time,
				      .object = header.object};
		log_after_walk(self, &copy, arguments, argument_count, caller, effort);
		return;
	}
	log_inline(self, header, arguments, argument_count,
		   kept ? RECORD_STACK_KEPT : RECORD_STACK_SITE, kept ? kept->name : caller->ip);
}

static inline bool log_arguments(struct thread *self, struct record header,
				 const uint64_t *arguments, size_t count)
{
	return log_full(self, &header, arguments, count, NULL);
}

void log_text(struct thread *self, struct record header, const char *text);
void log_notice(struct thread *self, enum notice notice, uint64_t detail);
void log_count_lost(struct thread *self);

/* Waits until the collector has taken in all that came before, and has acted on the request. */
enum answer log_request(struct thread *self, enum request request);
