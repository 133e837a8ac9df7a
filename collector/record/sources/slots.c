#include "record/sources/slots.h"

#include "record/processes/pid_namespace.h"
#include "record/sources/yields.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

/* A thread that is stopped while busy holds the merge up no longer than this. */
#define BUSY_TIMEOUT MILLISECONDS(500)
/* Without the kernel's word of its end: how long a thread may take over its last destructors. */
#define EXIT_TIMEOUT MILLISECONDS(50)
/* A wait that is only in the slot is announced once it has taken this long. */
#define UNLOGGED_TIMEOUT MILLISECONDS(1)

enum {
	BACKLOG_MAX_BYTES = 16 << 20,
	KEPT_QUEUE_BYTES = 64 << 10,
};

struct slot_table {
	struct sink *sink;
	struct session *session;
	struct process_table *processes;
	struct watch_table *watches;
	record_taker *take;
	void *context;
	GPtrArray *slots; /* by index; NULL where not mapped yet */
	GPtrArray *gone, *leaving;
};

struct slot_table *slot_table_new(struct sink *sink, struct session *session,
				  struct process_table *processes, struct watch_table *watches,
				  record_taker *take, void *context)
{
	struct slot_table *table = g_new(struct slot_table, 1);
	*table = (struct slot_table){
		sink,    session,           processes,         watches,          take,
		context, g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
	return table;
}

static uint64_t slot_bytes(const struct slot_table *table)
{
	return shared_round_up(sizeof(struct shared_slot) + table->session->settings.ring_bytes);
}

static void evict(struct slot_source *slot)
{
	if (slot->owner.thread) {
		slot->owner.thread->slot = NULL;
		tracked_thread_release(slot->owner.thread);
	}
	g_clear_pointer(&slot->owner.bindings, g_array_unref);
	g_clear_pointer(&slot->owner.binding_positions, g_array_unref);
	g_clear_pointer(&slot->owner.sightings, g_array_unref);
	slot->owner = (struct slot_owner){0};
}

void slot_table_free(struct slot_table *table)
{
	for (guint i = 0; i < table->slots->len; i++) {
		struct slot_source *slot = table->slots->pdata[i];
		if (!slot)
			continue;
		evict(slot);
		queue_clear(&slot->source.queue);
		munmap(slot->shared, slot_bytes(table));
		if (slot->extension)
			munmap(slot->extension, COUNT_EXTENSION_BYTES);
		g_free(slot);
	}
	g_ptr_array_unref(table->slots);
	g_ptr_array_unref(table->gone);
	g_ptr_array_unref(table->leaving);
	g_free(table);
}

struct slot_source *slots_find(const struct slot_table *table, uint64_t index)
{
	return index < table->slots->len ? table->slots->pdata[index] : NULL;
}

/* The thread's last record has been taken. */
static void end_if_gone(struct source *source)
{
	struct slot_source *slot = (struct slot_source *)source;

	if (slot->owner.thread && !source->expecting && slot->owner.is_ending)
		processes_end_thread(slot->table->processes, slot->owner.thread);
}

static struct slot_source *map_slot(struct slot_table *table, uint32_t index)
{
	/* Relaxed: if it is not there yet, neither is any record. */
	uint64_t offset = atomic_load_explicit(&table->session->header->slot_offset[index],
					       memory_order_relaxed);
	struct shared_slot *shared = session_map(table->session, offset, slot_bytes(table));
	if (!shared)
		return NULL;

	struct slot_source *slot = g_new(struct slot_source, 1);
	*slot = (struct slot_source){
		.source = {.in_ticks = true,
			   .take = table->take,
			   .context = table->context,
			   .ran_dry = end_if_gone},
		.table = table,
		.index = index,
		.offset = offset,
		.shared = shared,
		.ring = {&shared->ring, shared->ring_bytes, table->session->settings.ring_bytes, 0},
	};
	if (index >= table->slots->len)
		g_ptr_array_set_size(table->slots, (gint)index + 1);
	return table->slots->pdata[index] = slot;
}

static void drain_ring(struct slot_source *slot)
{
	slot->owner.bytes_drained += queue_drain_ring(&slot->source.queue, &slot->ring);
	/* Sequentially consistent, like the store of the tail before it: see wait_for_room(). */
	if (atomic_load(&slot->shared->wants_room)) {
		atomic_store(&slot->shared->wants_room, 0);
		futex_wake(&slot->shared->wants_room);
	}
}

static void identify(struct slot_table *table, struct slot_source *slot)
{
	const struct record *first = queue_peek(&slot->source.queue);
	if (!first || first->kind != RECORD_START)
		return;
	slot->owner.pid = (uint32_t)record_argument(first, START_PID);
	slot->owner.tid = (uint32_t)record_argument(first, START_TID);
	slot->owner.has_own_pids = record_argument(first, START_PID_NAMESPACE) != 0;
	slot->owner.is_hidden = slot->owner.has_own_pids &&
				!pid_namespace_translate(
					table->watches, record_argument(first, START_PID_NAMESPACE),
					&slot->owner.pid, &slot->owner.tid);
	if (slot->owner.is_hidden)
		run_warn(table->sink->run,
			 "A process in a pid namespace of its own could not be found in /proc, so "
			 "its locks and waits were not observed. Record as root, or start weft in "
			 "that namespace.");
}

static bool has_gone(const struct slot_table *table, const struct slot_source *slot, bool exiting)
{
	const struct tracked_thread *thread = slot->owner.thread;

	if (!slot->owner.tid || slot->owner.is_hidden)
		return false;
	if (thread &&
	    (thread->process->replaced || watches_has_died(table->watches, slot->owner.pid)))
		return true;
	/* One that started after its process had left has no thread here. */
	return (exiting || (thread ? thread->ended : !queue_size(&slot->source.queue))) &&
	       tgkill((pid_t)slot->owner.pid, (pid_t)slot->owner.tid, 0) < 0 && errno == ESRCH;
}

/* Returns how far the merge may go on account of a wait that is only in the slot. */
static uint64_t announce_wait(struct slot_table *table, struct slot_source *slot, uint64_t ticks,
			      const struct wait_description *wait, bool was_busy, uint64_t now)
{
	uint64_t time = recording_clock_from_ticks(&table->session->clock, ticks);

	if (!ticks || ticks == slot->owner.announced_wait)
		return UINT64_MAX;
	/* A busy thread may have found the call quick, and then it logs no end to it. */
	if (was_busy && !slot->owner.is_gone)
		return UINT64_MAX;
	/* Relaxed: the drain's acquire came first. If it has changed, the ring has the call. */
	if (time > now || time + UNLOGGED_TIMEOUT > now ||
	    atomic_load_explicit(&slot->shared->wait.begin, memory_order_relaxed) != ticks)
		return time ? time - 1 : 0;
	slot->owner.announced_wait = ticks;

	struct record *begin = queue_add(&slot->source.queue,
					 (struct record){.kind = RECORD_WAIT_BEGIN,
							 .call = wait->call,
							 .flags = wait->flags | FLAG_LATE,
							 .stack = wait->stack & 15U,
							 .argument_count = WAIT_ARGUMENT_COUNT,
							 .frame_count = 1,
							 .time = ticks,
							 .object = wait->object},
					 WAIT_ARGUMENT_COUNT + 1);
	memcpy(begin->body, wait->arguments, sizeof wait->arguments);
	begin->body[WAIT_ARGUMENT_COUNT] = wait->frame;
	return UINT64_MAX;
}

static void set_expecting(struct slot_source *slot, bool expecting, uint64_t timeout, uint64_t now)
{
	if (!expecting || queue_size(&slot->source.queue) || !slot->owner.expected_since)
		slot->owner.expected_since = now;
	slot->source.expecting = expecting && now - slot->owner.expected_since < timeout;
}

static uint64_t drain_slot(struct slot_table *table, struct slot_source *slot, uint64_t now)
{
	struct shared_slot *shared = slot->shared;
	uint64_t yield_end = yields_peek_end(&shared->counting);
	/* Acquire, both: what the thread committed before it last cleared them is in the ring. */
	bool busy = atomic_load_explicit(&shared->busy, memory_order_acquire);
	uint64_t wait_begin = atomic_load_explicit(&shared->wait.begin, memory_order_acquire);
	const struct wait_description wait = shared->wait.what;
	bool exiting = atomic_load_explicit(&shared->exiting, memory_order_relaxed);

	if (slot->owner.is_gone)
		return UINT64_MAX;
	if (queue_size(&slot->source.queue) > BACKLOG_MAX_BYTES) {
		slot->source.expecting = true;
		return UINT64_MAX;
	}
	drain_ring(slot);
	if (!slot->owner.tid)
		identify(table, slot);
	if (has_gone(table, slot, exiting)) {
		drain_ring(slot);
		slot->owner.is_gone = true;
		slot->owner.gone_by = recording_clock_now(&table->session->clock);
		g_ptr_array_add(table->gone, slot);
	}

	bool matters = !slot->owner.is_gone && !(slot->owner.thread && slot->owner.thread->ended);
	bool is_ending = exiting && !table->session->settings.has_kernel_stream;
	slot->owner.is_ending = is_ending;
	set_expecting(slot, matters && (busy || is_ending), busy ? BUSY_TIMEOUT : EXIT_TIMEOUT,
		      now);
	uint64_t quiet_until = slot->owner.is_gone ? UINT64_MAX - 1 : now;
	uint64_t wait_limit = announce_wait(table, slot, wait_begin, &wait, busy, quiet_until);
	uint64_t yield_limit = yields_end_run(&table->session->clock, &shared->counting,
					      &slot->source.queue, yield_end, quiet_until);
	uint64_t limit = MIN(wait_limit, yield_limit);
	if (!busy && !is_ending)
		slot->source.complete_until = MIN(now, limit);
	return limit;
}

uint64_t slots_drain(struct slot_table *table, GPtrArray *sources, uint64_t now)
{
	struct shared_header *header = table->session->header;
	/* Relaxed, as are the bits: a slot that we miss is stamped later than `now`. */
	uint32_t count = MIN(atomic_load_explicit(&header->slot_limit, memory_order_relaxed),
			     SHARED_MAX_SLOTS);
	uint64_t limit = now;

	for (uint32_t index = 0; index < count; index++) {
		if (!(atomic_load_explicit(&header->slot_taken[index / 64], memory_order_relaxed) >>
			      index % 64 &
		      1))
			continue;
		struct slot_source *slot = slots_find(table, index);
		if (!slot && !(slot = map_slot(table, index)))
			continue;
		uint64_t own_limit = drain_slot(table, slot, now);
		limit = MIN(limit, own_limit);
		if (slot->source.queue.faults)
			run_warn(table->sink->run,
				 "The program wrote over weft's shared memory, so some events "
				 "are missing. It may have a stray pointer.");
		g_ptr_array_add(sources, slot);
	}
	return limit;
}

static void clear_for_reuse(struct slot_table *table, struct slot_source *slot)
{
	uint64_t extension_offset = slot->shared->extension_offset;

	/* Used or not as far as we know: what it bound after its process had left, we never took.
	 */
	if (extension_offset >= sizeof *table->session->header &&
	    !session_erase(table->session, extension_offset, COUNT_EXTENSION_BYTES)) {
		/* The next owner would count on from old counts, so it gets new tables. */
		extension_offset = 0;
		if (slot->extension)
			munmap(g_steal_pointer(&slot->extension), COUNT_EXTENSION_BYTES);
	}
	if (slot->owner.bytes_drained > SHARED_ALIGNMENT)
		session_release(table->session, slot->offset, slot_bytes(table));
	if (slot->source.queue.capacity > KEPT_QUEUE_BYTES)
		queue_clear(&slot->source.queue);
	memset(slot->shared, 0, sizeof *slot->shared);
	slot->shared->extension_offset = extension_offset;
	slot->ring.tail = 0;
	evict(slot);
	/* Release: the next owner sees it cleared. */
	atomic_fetch_and_explicit(&table->session->header->slot_taken[slot->index / 64],
				  ~(UINT64_C(1) << slot->index % 64), memory_order_release);
}

void slots_recycle(struct slot_table *table)
{
	GPtrArray *gone = table->gone;

	for (guint i = gone->len; i-- > 0;) {
		struct slot_source *slot = gone->pdata[i];
		struct tracked_thread *thread = slot->owner.thread;
		if (queue_size(&slot->source.queue) ||
		    table->sink->time < slot->owner.expected_since)
			continue;
		/* The kernel's word of its end may be in a stream still. */
		if (thread && !thread->ended && table->sink->time < slot->owner.gone_by)
			continue;
		if (thread)
			processes_end_thread(table->processes, thread);
		clear_for_reuse(table, slot);
		g_ptr_array_remove_index_fast(gone, i);
	}
}

bool slot_has_news(const struct slot_source *slot)
{
	/* Relaxed: nothing is read by these. */
	return queue_size(&slot->source.queue) ||
	       atomic_load_explicit(&slot->shared->ring.head, memory_order_relaxed) !=
		       slot->ring.tail ||
	       atomic_load_explicit(&slot->shared->wait.begin, memory_order_relaxed);
}

void slot_answer(struct slot_source *slot, enum answer answer)
{
	/* Release: the closing line is there for who sees the answer. */
	atomic_store_explicit(&slot->shared->answer, answer, memory_order_release);
	futex_wake(&slot->shared->answer);
}

void slots_leave(struct slot_table *table, struct slot_source *slot)
{
	watches_leave(table->watches, slot->owner.pid);
	g_ptr_array_add(table->leaving, slot);
}

void slots_answer_leaving(struct slot_table *table, enum answer answer)
{
	for (guint i = 0; i < table->leaving->len; i++)
		slot_answer(table->leaving->pdata[i],
			    i + 1 == table->leaving->len ? answer : ANSWER_DONE);
	g_ptr_array_set_size(table->leaving, 0);
}

void slot_report_lost(struct sink *sink, struct slot_source *slot, uint64_t total)
{
	if (total <= slot->owner.lost_reported || total > INT64_MAX)
		return;
	sink_emit(sink, &(struct event){.kind = EVENT_LOST,
					.thread = slot->owner.thread->id,
					.value = (int64_t)(total - slot->owner.lost_reported)});
	slot->owner.lost_reported = total;
	slot->owner.thread->wait.is_open = false;
}

void slot_report_losses(struct sink *sink, struct slot_source *slot)
{
	/* Relaxed: a plain tally. */
	slot_report_lost(sink, slot,
			 atomic_load_explicit(&slot->shared->lost, memory_order_relaxed));
}
