#include "log.h"

#include <string.h>

enum {
	STUCK_AFTER_US = 1000000,
	/* Closing the file includes reading debug information, which can be large. */
	FINISH_PATIENCE_US = 120000000,
	/* A collector that lives and says nothing for this long has lost the request. */
	ANSWER_PATIENCE_US = 30000000,
	NAP_MS = 20,
};

void log_count_lost(struct thread *self)
{
	kept_stacks_forget(self);
	/* Relaxed: a tally, for a thread that never gets to log the loss itself. */
	atomic_store_explicit(&self->slot->lost, ++self->lost, memory_order_relaxed);
}

static uint64_t ring_tail(const struct thread *self)
{
	return self->ring.head - ring_used(&self->ring);
}

/* Whether the collector has come to a halt where it was when we last gave up on it. */
static bool collector_is_stuck(const struct thread *self)
{
	return self->stuck_at == 1 + ring_tail(self);
}

static struct record *try_reserve(struct thread *self, uint64_t bytes)
{
	return ring_reserve(&self->ring, ring_used(&self->ring), bytes);
}

static struct record *wait_for_room(struct thread *self, uint64_t bytes)
{
	_Atomic uint32_t *wants_room = &self->slot->wants_room;
	uint64_t deadline = ticks_now() + ticks_from_us(STUCK_AFTER_US);

	while (!recording_stop_if_over()) {
		/* Sequentially consistent, as is the collector's move of the tail: either it sees
		 * this flag or we see the room. */
		atomic_store(wants_room, 1);
		atomic_thread_fence(memory_order_seq_cst);
		struct record *record = try_reserve(self, bytes);
		if (record)
			return record;
		if (ticks_now() > deadline)
			break;
		recording_ring_doorbell();
		recording_await(wants_room, 1, NAP_MS);
	}
	self->stuck_at = 1 + ring_tail(self);
	return NULL;
}

/*
 * A lock changes hands before that is logged, so such a record keeps its time, and the note goes
 * behind it. What other records tell of is yet to happen, and the stall comes first.
 */
static struct record *note_stall(struct thread *self, struct record *room, enum record_kind kind,
				 uint64_t bytes, uint64_t *time, uint64_t began)
{
	struct record note = {
		.words = RECORD_HEADER_WORDS, .kind = RECORD_STALL, .time = ticks_now()};

	note.object = note.time - began;
	self->stalls++;
	/* The record's commit publishes both. */
	self->ring.head += sizeof note;
	if (kind == RECORD_ACQUIRE || kind == RECORD_RELEASE || kind == RECORD_WAIT_END) {
		*(struct record *)((char *)room + bytes) = note;
		return room;
	}
	*time = note.time;
	*room = note;
	return room + 1;
}

struct record *log_make_room(struct thread *self, enum record_kind kind, uint64_t bytes,
			     uint64_t *time)
{
	const uint64_t note_bytes = sizeof(struct record);
	bool is_vital = kind == RECORD_REQUEST || kind == RECORD_MODULE;
	uint64_t stall_began = 0;

	if (recording_stop_if_over())
		return NULL;
	if (self->ring.head >= self->next_bell) {
		self->next_bell = self->ring.head + self->ring.size / 4;
		recording_ring_doorbell();
	}
	/* With room for the notes of a loss and a stall that may go with it. */
	struct record *record = try_reserve(self, bytes + 2 * note_bytes);
	if (!record && (is_vital || !recording.settings.drop_when_full) &&
	    !collector_is_stuck(self)) {
		stall_began = ticks_now();
		record = wait_for_room(self, bytes + 2 * note_bytes);
	}
	if (!record) {
		log_count_lost(self);
		return NULL;
	}
	if (self->lost != self->lost_logged) {
		self->lost_logged = self->lost;
		*record++ = (struct record){.words = RECORD_HEADER_WORDS,
					    .kind = RECORD_LOST,
					    .time = *time,
					    .object = self->lost_logged};
		ring_commit(&self->ring, note_bytes);
	}
	return stall_began ? note_stall(self, record, kind, bytes, time, stall_began) : record;
}

struct record *log_prepare(struct thread *self, const struct record *header,
			   const uint64_t *arguments, size_t argument_count,
			   const struct captured_stack *stack, size_t *body_words)
{
	static const struct captured_stack no_stack;
	struct record full = *header;

	if (!stack)
		stack = &no_stack;
	size_t copy_words = stack->copy_bytes ? (sizeof stack->rest + stack->copy_bytes) / 8 : 0;
	*body_words = argument_count + stack->frame_count + copy_words;
	full.argument_count = (uint8_t)argument_count;
	full.frame_count = (uint8_t)stack->frame_count;
	full.stack = stack->extent & 15;

	struct record *record = log_reserve(self, full, *body_words);
	if (!record)
		return NULL;
	uint64_t *body = record->body;
	for (size_t i = 0; i < argument_count; i++)
		*body++ = arguments[i];
	for (size_t i = 0; i < stack->frame_count; i++)
		*body++ = stack->frames[i];
	if (copy_words)
		stack_copy_rest(stack, body);
	return record;
}

void log_after_walk(struct thread *self, const struct record *header, const uint64_t *arguments,
		    size_t argument_count, const struct unwind_frame *caller,
		    enum stack_effort effort)
{
	struct captured_stack stack = stack_walk(self, caller, effort);

	log_full(self, header, arguments, argument_count, &stack);
}

void log_text(struct thread *self, struct record header, const char *text)
{
	size_t length = strnlen(text, RECORD_MAX_TEXT);
	size_t words = length / 8 + 1;
	struct record *record = log_reserve(self, header, words);

	if (!record)
		return;
	record->body[words - 1] = 0;
	memcpy(record->body, text, length);
	log_commit(self, words);
}

void log_notice(struct thread *self, enum notice notice, uint64_t detail)
{
	log_record(self, (struct record){.kind = RECORD_NOTICE,
					 .call = (uint8_t)notice,
					 .time = ticks_now(),
					 .object = detail});
}

enum answer log_request(struct thread *self, enum request request)
{
	_Atomic uint32_t *answer = &self->slot->answer;
	uint64_t asked = ticks_now(), last_sign_of_life = asked;
	uint32_t last_beat = 0;

	if (collector_is_stuck(self))
		return ANSWER_NONE;
	/* Relaxed: the record's commit releases it. */
	atomic_store_explicit(answer, ANSWER_NONE, memory_order_relaxed);
	/* No answer will come to one that found no room. */
	if (!log_arguments(self,
			   (struct record){.kind = RECORD_REQUEST,
					   .call = (uint8_t)request,
					   .time = last_sign_of_life},
			   NULL, 0))
		return ANSWER_NONE;
	/* Release: the merge is to go on past this record while we wait. */
	atomic_store_explicit(&self->slot->busy, 0, memory_order_release);
	recording_ring_doorbell();

	for (;;) {
		bool was_alive = collector_is_alive();
		/* Acquire: the closing line is written before the answer. */
		enum answer reply = atomic_load_explicit(answer, memory_order_acquire);
		if (reply != ANSWER_NONE || !was_alive)
			return reply;

		bool finishing = recording_phase() == PHASE_FINISHING;
		uint32_t beat =
			atomic_load_explicit(&recording.header->heartbeat, memory_order_relaxed);
		if (finishing && request != REQUEST_LEAVE)
			return ANSWER_NONE;
		if (!finishing && ticks_now() - asked > ticks_from_us(ANSWER_PATIENCE_US))
			return ANSWER_NONE;
		if (beat != last_beat) {
			last_beat = beat;
			last_sign_of_life = ticks_now();
		} else if (ticks_now() - last_sign_of_life >
			   ticks_from_us(finishing ? FINISH_PATIENCE_US : 2 * STUCK_AFTER_US)) {
			self->stuck_at = 1 + ring_tail(self);
			return ANSWER_NONE;
		}
		recording_await(answer, ANSWER_NONE, NAP_MS);
	}
}
