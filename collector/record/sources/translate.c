#include "record/sources/translate.h"

#include "record/processes/objects.h"
#include "record/processes/stacks.h"
#include "record/sources/counted_holds.h"
#include "record/sources/counts.h"
#include "record/sources/lifecycle.h"
#include "record/sources/looks.h"
#include "record/sources/samples.h"
#include "record/sources/teams.h"
#include "record/sources/transfers.h"
#include "record/sources/yields.h"

/* The event that a record starts from. A call's number is checked by call_info(). */
static inline struct event event_of(enum event_kind kind, const struct tracked_thread *thread,
				    const struct record *record)
{
	return (struct event){.kind = (uint8_t)kind,
			      .thread = thread->id,
			      .call = record->call < CALL_COUNT ? record->call : CALL_none,
			      .result = record->result <= RESULT_FAILED ? record->result
									: RESULT_FAILED};
}

static inline uint32_t object_of(struct tracked_thread *thread, const struct record *record,
				 uint32_t stack)
{
	return objects_use(thread->process, record->object, call_info(record->call)->object_kind,
			   stack, record->stack <= RECORD_STACK_SITE);
}

static inline void take_lock_record(struct translator *translator, struct tracked_thread *thread,
				    const struct record *record, enum event_kind kind)
{
	struct event event = event_of(kind, thread, record);

	event.flags = record->flags & (FLAG_LATE | FLAG_SAMPLED);
	if (G_UNLIKELY(event.flags & FLAG_LATE) && counted_holds_settle(thread->slot, record))
		return;
	if (G_UNLIKELY(event.flags & FLAG_SAMPLED))
		event.value = (uint32_t)record_argument(record, 0);
	if (record->stack != RECORD_STACK_NONE)
		event.stack = stacks_of_record(thread, record);
	enum object_kind object_kind = call_info(record->call)->object_kind;
	event.object = objects_use(thread->process, record->object,
				   object_kind == OBJECT_CONDITION ? OBJECT_MUTEX : object_kind,
				   event.stack, record->stack <= RECORD_STACK_SITE);
	sink_emit(translator->sink, &event);
}

static void begin_wait(struct translator *translator, struct tracked_thread *thread,
		       const struct record *record)
{
	struct pending_wait *wait = &thread->wait;
	struct event event = event_of(EVENT_WAIT_BEGIN, thread, record);
	uint64_t joined_tid;

	event.stack = stacks_of_record(thread, record);
	if (event.call == CALL_omp_implicit_barrier)
		event.stack = teams_stack_of(thread->process, record->object) ?: event.stack;
	/* We have announced this one already, and may have known its call site alone. */
	if (record->flags & FLAG_LATE && record->time == wait->ticks) {
		wait->better_stack = record->stack > RECORD_STACK_SITE ? event.stack : 0;
		if (call_info(event.call)->role == ROLE_IO)
			transfers_settle_send(translator, thread, record, event.stack);
		return;
	}
	if (wait->is_open)
		sink_emit(translator->sink, &(struct event){.kind = EVENT_WAIT_END,
							    .thread = thread->id,
							    .call = wait->call,
							    .object = wait->object,
							    .result = RESULT_CANCELLED});
	if (call_info(event.call)->role == ROLE_IO)
		transfers_begin_wait(translator, thread, record, &event);
	else
		event.object = object_of(thread, record, event.stack);
	event.other = objects_use(thread->process, record_argument(record, WAIT_MUTEX),
				  OBJECT_MUTEX, event.stack, record->stack <= RECORD_STACK_SITE);
	event.value = (int64_t)(record_argument(record, WAIT_TIMEOUT) & INT64_MAX);
	*wait = (struct pending_wait){.is_open = true,
				      .has_timeout = event.value != 0,
				      .call = event.call,
				      .ticks = record->time,
				      .time = translator->sink->time,
				      .object = event.object,
				      .mutex = event.other,
				      .stack = event.stack};

	if (call_info(event.call)->role == ROLE_JOIN) {
		wait->joined = processes_find_handle(thread->process, record->object);
		joined_tid = wait->joined.tid;
		event.values = &joined_tid;
		event.value_count = 1;
	}
	/* The hold that a late one ends was never logged. */
	if (wait->mutex && !(record->flags & FLAG_LATE))
		sink_emit(translator->sink, &(struct event){.kind = EVENT_RELEASE,
							    .thread = thread->id,
							    .call = event.call,
							    .object = wait->mutex,
							    .stack = event.stack});
	sink_emit(translator->sink, &event);
}

/* A join can return before the kernel has told us of the end. */
static uint32_t end_joined(struct translator *translator, const struct tracked_thread *joiner,
			   struct thread_handle joined)
{
	struct tracked_thread *thread = processes_find_thread(translator->processes, joined.tid);

	if (thread == joiner)
		return 0;
	if (thread && thread->id == joined.id)
		processes_end_thread(translator->processes, thread);
	return joined.id;
}

static uint32_t end_child(struct translator *translator, const struct tracked_thread *parent,
			  uint32_t pid)
{
	struct tracked_process *child = processes_find_process(translator->processes, pid);

	/* There the number means another process than it does to us. */
	if (parent->slot->owner.has_own_pids)
		return 0;
	if (!child && !translator->session->settings.has_kernel_stream)
		processes_warn_if_unknown(translator->processes, parent->process, pid);
	/* One that was killed has said no goodbye; but a wait also returns for one that stopped. */
	if (child && child != parent->process && watches_has_died(translator->watches, pid))
		processes_end_process(translator->processes, child);
	return processes_reap(translator->processes, pid);
}

static void end_wait(struct translator *translator, struct tracked_thread *thread,
		     const struct record *record)
{
	struct pending_wait *wait = &thread->wait;
	struct event event = event_of(EVENT_WAIT_END, thread, record);

	/* Its beginning was lost. */
	if (!wait->is_open)
		return;
	yields_report(translator->sink, thread, &thread->slot->owner.yields_reported,
		      record_argument(record, 0));
	wait->is_open = false;
	event.call = wait->call;
	event.object = wait->object;
	event.stack = wait->better_stack;
	if (wait->joined.id && event.result == RESULT_OK)
		event.other = end_joined(translator, thread, wait->joined);
	else if (record->object)
		event.other = end_child(translator, thread, (uint32_t)record->object);
	else if (call_info(wait->call)->role == ROLE_IO)
		transfers_end_wait(translator, thread, record, &event);
	else if (call_info(wait->call)->role == ROLE_SIGNAL_WAIT)
		event.value = (uint8_t)record_argument(record, END_VALUE);
	sink_emit(translator->sink, &event);

	bool is_lock = call_info(wait->call)->group == GROUP_LOCK;
	if (is_lock || wait->call == CALL_fsync || wait->call == CALL_fdatasync)
		sink_note_length(translator->sink, wait->time);
	if (record->flags & FLAG_WAITED && (is_lock || wait->mutex))
		sink_emit(translator->sink,
			  &(struct event){.kind = EVENT_ACQUIRE,
					  .thread = thread->id,
					  .call = wait->call,
					  .flags = is_lock ? FLAG_WAITED : 0,
					  .object = is_lock ? wait->object : wait->mutex,
					  .stack = wait->stack});
}

/* A signal for a process is noted under any of its threads. 0 if there is none in the recording. */
static uint32_t target_of_signal(const struct translator *translator,
				 const struct tracked_thread *sender, const struct record *record)
{
	if (record->call == CALL_pthread_kill)
		return processes_find_handle(sender->process, record->object).id;
	if (sender->slot->owner.has_own_pids)
		return 0;
	const struct tracked_process *process =
		record->call == CALL_kill
			? processes_find_process(translator->processes, (uint32_t)record->object)
			: NULL;
	const struct tracked_thread *target =
		process && process->threads.head
			? process->threads.head->data
			: processes_find_thread(translator->processes, (uint32_t)record->object);
	return target ? target->id : 0;
}

static void take_call(struct translator *translator, struct tracked_thread *thread,
		      const struct record *record)
{
	const struct call_info *call = call_info(record->call);
	struct event event = event_of(EVENT_CALL, thread, record);

	event.stack = stacks_of_record(thread, record);
	event.value = (int64_t)record_argument(record, 0);
	if (call->role == ROLE_INIT) {
		event.object = objects_init(thread->process, record->object, call->object_kind,
					    event.stack, record->stack <= RECORD_STACK_SITE);
	} else if (call->role == ROLE_DESTROY) {
		event.object = objects_destroy(thread->process, record->object);
		if (!event.object)
			return;
	} else if (call->role == ROLE_ALLOCATE) {
		event.value = (int64_t)recording_clock_length(&translator->session->clock,
							      (uint64_t)event.value);
	} else if (call->role == ROLE_KILL) {
		event.other = target_of_signal(translator, thread, record);
	} else if (call->group == GROUP_THREAD) {
		struct thread_handle target =
			processes_find_handle(thread->process, record->object);
		event.other = call->role == ROLE_JOIN ? end_joined(translator, thread, target)
						      : target.id;
	} else {
		event.object = object_of(thread, record, event.stack);
	}
	sink_emit(translator->sink, &event);
}

static void take_user_record(struct translator *translator, struct tracked_thread *thread,
			     const struct record *record, enum event_kind kind)
{
	struct event event = {
		.kind = (uint8_t)kind, .thread = thread->id, .value = (int64_t)record->object};
	uint64_t earlier_task = record_argument(record, 0);

	if (event_kind_info(kind)->object == REFERS_STRING)
		event.object = sink_intern_string(translator->sink, record_text(record));
	if (kind == EVENT_TASK_DEPENDS) {
		event.values = &earlier_task;
		event.value_count = 1;
	}
	sink_emit(translator->sink, &event);
}

static void take_totals(struct translator *translator, struct tracked_thread *thread,
			const struct record *record)
{
	if (record->object)
		thread = processes_thread_of_handle(translator->processes, thread->process,
						    record->object);
	if (!thread)
		return;
	if (record->kind == RECORD_COUNTERS) {
		poller_take_counters(translator->poller, thread, record->body,
				     record->argument_count, true);
		return;
	}
	uint64_t totals[] = {
		record_argument(record, 0), record_argument(record, 1),
		recording_clock_length(&translator->session->clock, record_argument(record, 2))};
	sink_emit(translator->sink, &(struct event){.kind = EVENT_ALLOCATOR,
						    .thread = thread->id,
						    .values = totals,
						    .value_count = G_N_ELEMENTS(totals)});
}

static __attribute__((noinline)) void
take_other(struct translator *translator, struct slot_source *slot, const struct record *record)
{
	static const uint8_t user_events[RECORD_KIND_COUNT] = {
		[RECORD_REGION_BEGIN] = EVENT_REGION_BEGIN,
		[RECORD_REGION_END] = EVENT_REGION_END,
		[RECORD_MARK] = EVENT_MARK,
		[RECORD_VALUE] = EVENT_VALUE,
		[RECORD_TASK_BEGIN] = EVENT_TASK_BEGIN,
		[RECORD_TASK_END] = EVENT_TASK_END,
		[RECORD_TASK_DEPENDS] = EVENT_TASK_DEPENDS,
		[RECORD_IGNORE] = EVENT_THREAD_IGNORE,
	};
	struct tracked_thread *thread = slot->owner.thread;
	uint32_t stack;

	switch (record->kind) {
	case RECORD_WAIT_BEGIN:
		begin_wait(translator, thread, record);
		break;
	case RECORD_WAIT_END:
		end_wait(translator, thread, record);
		break;
	case RECORD_CALL:
		if (call_info(record->call)->group == GROUP_OPENMP)
			teams_take(translator->sink, thread, record);
		else
			take_call(translator, thread, record);
		break;
	case RECORD_ENDPOINT:
	case RECORD_TRANSFER:
	case RECORD_EPOLL_WATCH:
		transfers_take(translator, thread, record);
		break;
	case RECORD_SAMPLE:
		samples_take_timed(translator->sink, thread, record);
		break;
	case RECORD_BIND:
		stack = stacks_of_record(thread, record);
		counts_bind(translator->sink, translator->session, slot, record,
			    object_of(thread, record, stack), stack);
		break;
	case RECORD_COUNTERS:
	case RECORD_ALLOCATOR:
		take_totals(translator, thread, record);
		break;
	case RECORD_USAGE:
		if (record->argument_count == USAGE_VALUE_COUNT)
			poller_take_usage(translator->poller, thread, record->body);
		break;
	case RECORD_OBJECT_NAME:
		objects_name(thread->process, record->object, record_text(record));
		break;
	case RECORD_LOST:
		slot_report_lost(translator->sink, slot, record->object);
		break;
	case RECORD_STALL:
		sink_emit(translator->sink,
			  &(struct event){.kind = EVENT_STALL,
					  .thread = thread->id,
					  .value = (int64_t)recording_clock_length(
						  &translator->session->clock, record->object)});
		break;
	default:
		if (record->kind < RECORD_KIND_COUNT && user_events[record->kind])
			take_user_record(translator, thread, record, user_events[record->kind]);
		else
			lifecycle_take(translator, slot, record);
	}
}

void translate_record(struct source *source, const struct record *record)
{
	struct translator *translator = source->context;
	struct slot_source *slot = (struct slot_source *)source;
	struct tracked_thread *thread = slot->owner.thread;

	translator->sink->tallies.records++;
	if (G_UNLIKELY(thread && (thread->look.waits || thread->look.blocked_at)) && !thread->ended)
		looks_end_wait(translator->looks, thread);
	if (G_UNLIKELY(record->stack == RECORD_STACK_KEPT && record->frame_count > 1) && thread)
		stacks_keep(thread, record);
	if (G_UNLIKELY(!thread || thread->ended))
		lifecycle_take_without_thread(translator, slot, record);
	else if (record->kind == RECORD_ACQUIRE)
		take_lock_record(translator, thread, record, EVENT_ACQUIRE);
	else if (record->kind == RECORD_RELEASE)
		take_lock_record(translator, thread, record, EVENT_RELEASE);
	else
		take_other(translator, slot, record);
}
