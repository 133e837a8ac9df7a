#include "record/sources/transfers.h"

#include "record/processes/channels.h"
#include "record/processes/stacks.h"

static struct channel_table *table_of(const struct translator *translator)
{
	return processes_channels(translator->processes);
}

static void emit_on(struct translator *translator, const struct tracked_thread *thread,
		    struct endpoint *endpoint, bool sends, struct event event)
{
	struct channel *channel = sends ? endpoint->out : endpoint->in;

	if (!object_kind_is_channel(channel->kind))
		return;
	event.thread = thread->id;
	event.object = channel_object(channel, thread);
	if (endpoint->in != endpoint->out)
		event.other = channel_object(sends ? endpoint->in : endpoint->out, thread);
	if (endpoint->serves) {
		event.flags |= FLAG_SERVING;
		if (event.kind == EVENT_SEND && endpoint->asked_at)
			sink_note_length(translator->sink, endpoint->asked_at);
		endpoint->asked_at = event.kind == EVENT_RECEIVE
					     ? endpoint->asked_at ?: translator->sink->time
					     : 0;
	}
	if (event.kind != EVENT_CLOSE) {
		event.values = &channel->capacity;
		event.value_count = channel->capacity != 0;
	}
	if (event.value)
		channel_note_use(channel, thread, sends);
	sink_emit(translator->sink, &event);
}

static uint8_t call_of(const struct record *record)
{
	return record->call < CALL_COUNT ? record->call : CALL_none;
}

static int64_t amount_at(const struct record *record, unsigned index)
{
	return (int64_t)MIN(record_argument(record, index), INT32_MAX);
}

static void take_endpoint(struct translator *translator, const struct tracked_thread *thread,
			  const struct record *record, uint32_t stack)
{
	struct endpoint_details details = {0};

	memcpy(&details, record->body, MIN(sizeof details, (size_t)record->argument_count * 8));
	struct channel *listener = channels_describe(table_of(translator), record->object,
						     record->call, &details, stack);
	if (listener)
		emit_on(translator, thread, &(struct endpoint){.in = listener, .out = listener},
			true,
			(struct event){.kind = EVENT_SEND,
				       .call = CALL_connect,
				       .stack = stack,
				       .value = 1});
}

static void take_transfer(struct translator *translator, const struct tracked_thread *thread,
			  const struct record *record, uint32_t stack)
{
	struct endpoint *endpoint = channels_endpoint(table_of(translator), record->object, stack);
	struct event event = {.call = call_of(record), .stack = stack};

	if (!endpoint)
		return;
	if (record->flags == ACTION_SEND || record->flags == ACTION_RECEIVE) {
		event.kind = record->flags == ACTION_SEND ? EVENT_SEND : EVENT_RECEIVE;
		event.value = amount_at(record, 0);
		emit_on(translator, thread, endpoint, record->flags == ACTION_SEND, event);
		return;
	}
	event.kind = EVENT_CLOSE;
	if (endpoint->out->kind == OBJECT_PIPE && !(record->object & ENDPOINT_WRITE_END))
		event.flags = FLAG_FOR_ROOM;
	if (endpoint->out->kind == OBJECT_PIPE || endpoint->out->kind == OBJECT_SOCKET)
		emit_on(translator, thread, endpoint, true, event);
	/* A parent that closes its copy of a listener has not stopped its workers' listening. */
	if (record->flags == ACTION_CLOSE && endpoint->out->kind != OBJECT_LISTENER)
		channels_note_close(table_of(translator), endpoint);
}

void transfers_take(struct translator *translator, struct tracked_thread *thread,
		    const struct record *record)
{
	const struct pending_wait *wait = &thread->wait;
	uint32_t stack = wait->better_stack ? wait->better_stack : wait->stack;

	if (record->stack != RECORD_STACK_NONE)
		stack = stacks_of_record(thread, record);
	if (record->kind == RECORD_TRANSFER)
		take_transfer(translator, thread, record, stack);
	else if (record->kind == RECORD_ENDPOINT)
		take_endpoint(translator, thread, record, stack);
	else
		channels_watch(table_of(translator),
			       (struct epoll_watch){record_argument(record, 0),
						    record_argument(record, 1)},
			       record->object);
}

static void emit_send(struct translator *translator, const struct tracked_thread *thread,
		      const struct record *record, uint32_t stack, int64_t amount, uint8_t flags)
{
	struct endpoint *endpoint =
		amount ? channels_endpoint(table_of(translator), record->object, stack) : NULL;

	if (endpoint)
		emit_on(translator, thread, endpoint, true,
			(struct event){.kind = EVENT_SEND,
				       .call = call_of(record),
				       .flags = flags,
				       .stack = stack,
				       .value = amount});
}

void transfers_begin_wait(struct translator *translator, struct tracked_thread *thread,
			  const struct record *record, struct event *begin)
{
	thread->announced_amount = amount_at(record, WAIT_AMOUNT);
	emit_send(translator, thread, record, begin->stack, thread->announced_amount, 0);

	struct endpoint *endpoint =
		channels_endpoint(table_of(translator), record->object, begin->stack);
	begin->flags = record->flags & FLAG_FOR_ROOM;
	if (endpoint)
		begin->object = channel_object(begin->flags ? endpoint->out : endpoint->in, thread);
}

/* It lands where the merge happens to be, and is no sign that the thread ran then. */
void transfers_settle_send(struct translator *translator, struct tracked_thread *thread,
			   const struct record *record, uint32_t stack)
{
	emit_send(translator, thread, record, stack,
		  amount_at(record, WAIT_AMOUNT) - thread->announced_amount, FLAG_LATE);
	thread->announced_amount = amount_at(record, WAIT_AMOUNT);
}

/* Of several that are ready, the one that became so first ended the wait. */
static void find_ready(struct translator *translator, const struct tracked_thread *thread,
		       const struct record *record, struct event *end)
{
	uint64_t epoll = record_argument(record, END_EPOLL), earliest = 0;

	for (unsigned i = 0; END_READY + i < MIN(record->argument_count, END_ARGUMENT_MAX); i++) {
		uint64_t id = record_argument(record, END_READY + i);
		bool for_room = record_argument(record, END_FOR_ROOM) >> i & 1;
		if (epoll)
			id = channels_watched(table_of(translator),
					      (struct epoll_watch){epoll, id});
		const struct endpoint *endpoint =
			channels_endpoint(table_of(translator), id, thread->wait.stack);
		if (!endpoint)
			continue;

		struct channel *channel = for_room ? endpoint->out : endpoint->in;
		uint64_t since = for_room ? channel->received_at : channel->sent_at;
		if (since < thread->wait.time)
			since = UINT64_MAX;
		if (end->object && since >= earliest)
			continue;
		earliest = since;
		end->object = channel_object(channel, thread);
		end->flags = for_room ? FLAG_FOR_ROOM : 0;
		end->value = (int64_t)(record_argument(record, END_VALUE) >> 2 * i & 3);
		/* A socket is readable at its end too. */
		if (channel->kind == OBJECT_SOCKET && end->value == READY_WITH_DATA)
			end->value = READY_SOMEHOW;
	}
}

void transfers_end_wait(struct translator *translator, struct tracked_thread *thread,
			const struct record *record, struct event *end)
{
	if (record->argument_count > END_READY)
		find_ready(translator, thread, record, end);
	else
		end->value = (int64_t)(record_argument(record, END_VALUE) & 3);
}
