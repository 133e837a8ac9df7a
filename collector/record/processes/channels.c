/*
 * Both ends of a pipe or an eventfd have one id. The ends of a connection have to be paired:
 *
 *   socket pair   the record that makes it names both
 *   TCP           each end's two addresses are the other's, swapped
 *   Unix          an accept takes a connect of the same process to the same listener
 *
 * Nothing tells when the last descriptor of an endpoint is closed. So the table keeps those that
 * were used most recently, and far fewer of those whose last news was a close.
 */
#include "record/processes/channels.h"

#include "record/host/sockets.h"

enum {
	OPEN_KEPT = 1 << 17,
	CLOSED_KEPT = 1 << 12,
	WATCHES_KEPT = 1 << 20,
	SPARE_NAMES_KEPT = 1 << 10,
	RECENT_SIZE = 256,
};

struct watch_entry {
	struct epoll_watch watch;
	uint64_t id;
};

struct channel_table {
	struct sink *sink;
	bool may_query_sockets;
	GHashTable *endpoints; /* by id, without ENDPOINT_WRITE_END */
	struct endpoint *recent[RECENT_SIZE];
	GQueue open, closed;  /* the least recently used first */
	GHashTable *unpaired; /* pairing key -> GQueue of endpoints, oldest first */
	GHashTable *watches;
	/* Else a server would define objects for each connection, without end. */
	GHashTable *spare_ids; /* spare_key() -> GArray */
};

static char *spare_key(const struct channel *channel)
{
	return g_strdup_printf("%d %u %s", channel->kind, channel->stack,
			       channel->name ? channel->name : "");
}

static void clear_channel(gpointer pointer)
{
	struct channel *channel = pointer;
	GHashTable *spare_ids = channel->table->spare_ids;

	if (channel->id && spare_ids) {
		g_autofree char *key = spare_key(channel);
		GArray *ids = g_hash_table_lookup(spare_ids, key);
		if (!ids && g_hash_table_size(spare_ids) < SPARE_NAMES_KEPT)
			g_hash_table_insert(spare_ids, g_steal_pointer(&key),
					    ids = g_array_new(false, false, sizeof channel->id));
		if (ids)
			g_array_append_val(ids, channel->id);
	}
	g_free(channel->name);
}

static void free_endpoint(gpointer pointer)
{
	struct endpoint *endpoint = pointer;

	g_rc_box_release_full(endpoint->in, clear_channel);
	g_rc_box_release_full(endpoint->out, clear_channel);
	g_free(endpoint->pairing_key);
	g_free(endpoint);
}

static guint hash_watch(gconstpointer key)
{
	const struct epoll_watch *watch = key;
	return (guint)((watch->data ^ watch->epoll << 7) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean same_watch(gconstpointer left, gconstpointer right)
{
	const struct epoll_watch *a = left, *b = right;
	return a->epoll == b->epoll && a->data == b->data;
}

struct channel_table *channel_table_new(struct sink *sink, bool may_query_sockets)
{
	struct channel_table *table = g_new(struct channel_table, 1);

	*table = (struct channel_table){
		.sink = sink,
		.may_query_sockets = may_query_sockets,
		.endpoints = g_hash_table_new_full(NULL, NULL, NULL, free_endpoint),
		.unpaired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						  (GDestroyNotify)g_queue_free),
		.watches = g_hash_table_new_full(hash_watch, same_watch, g_free, NULL),
	};
	/* A flight recorder takes ids back in its own way. */
	if (!sink->is_flight_recorder)
		table->spare_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							 (GDestroyNotify)g_array_unref);
	return table;
}

void channel_table_free(struct channel_table *table)
{
	g_clear_pointer(&table->spare_ids, g_hash_table_unref);
	g_hash_table_unref(table->endpoints);
	g_hash_table_unref(table->unpaired);
	g_hash_table_unref(table->watches);
	g_free(table);
}

void channels_forget(struct channel_table *table)
{
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, table->endpoints);
	for (struct endpoint *endpoint;
	     g_hash_table_iter_next(&iterator, NULL, (void **)&endpoint);) {
		if (ids_was_taken_back(table->sink->ids, DEFINITION_OBJECT, endpoint->in->id))
			endpoint->in->id = 0;
		if (ids_was_taken_back(table->sink->ids, DEFINITION_OBJECT, endpoint->out->id))
			endpoint->out->id = 0;
	}
}

static struct endpoint *find(const struct channel_table *table, uint64_t id)
{
	return g_hash_table_lookup(table->endpoints, (gpointer)(id & ~ENDPOINT_WRITE_END));
}

static GQueue *queue_of(struct channel_table *table, const struct endpoint *endpoint)
{
	return endpoint->was_closed ? &table->closed : &table->open;
}

/* Takes `key` over. */
static void await_peer(struct channel_table *table, struct endpoint *endpoint, char *key)
{
	GQueue *waiting = g_hash_table_lookup(table->unpaired, key);

	if (!waiting)
		g_hash_table_insert(table->unpaired, g_strdup(key), waiting = g_queue_new());
	g_queue_push_tail(waiting, endpoint);
	endpoint->pairing_key = key;
}

static void stop_awaiting(struct channel_table *table, struct endpoint *endpoint)
{
	g_autofree char *key = g_steal_pointer(&endpoint->pairing_key);
	GQueue *waiting = key ? g_hash_table_lookup(table->unpaired, key) : NULL;

	if (waiting && g_queue_remove(waiting, endpoint) && g_queue_is_empty(waiting))
		g_hash_table_remove(table->unpaired, key);
}

static void drop(struct channel_table *table, struct endpoint *endpoint)
{
	if (!endpoint)
		return;
	stop_awaiting(table, endpoint);
	if (channels_watched(table, endpoint->watch) == endpoint->id)
		g_hash_table_remove(table->watches, &endpoint->watch);
	g_queue_unlink(queue_of(table, endpoint), &endpoint->link);
	table->recent[endpoint->id % RECENT_SIZE] = NULL;
	g_hash_table_remove(table->endpoints, (gpointer)endpoint->id);
}

/* Takes `name` over. */
static struct channel *channel_new(struct channel_table *table, enum object_kind kind, char *name,
				   uint32_t stack)
{
	struct channel *channel = g_rc_box_new(struct channel);

	*channel = (struct channel){
		.table = table, .kind = kind, .name = name, .stack = name ? 0 : stack};
	ids_pin(table->sink->ids, DEFINITION_STACK, channel->stack);
	return channel;
}

/* Takes the channels' references over. `out` is NULL if `in` serves for both. */
static struct endpoint *add(struct channel_table *table, uint64_t id, struct channel *in,
			    struct channel *out)
{
	struct endpoint *endpoint = g_new(struct endpoint, 1);

	*endpoint = (struct endpoint){.id = id & ~ENDPOINT_WRITE_END,
				      .in = in,
				      .out = out ? out : g_rc_box_acquire(in),
				      .link.data = endpoint};
	drop(table, find(table, id));
	if (table->open.length >= OPEN_KEPT)
		drop(table, g_queue_peek_head(&table->open));
	g_queue_push_tail_link(&table->open, &endpoint->link);
	g_hash_table_insert(table->endpoints, (gpointer)endpoint->id, endpoint);
	return endpoint;
}

static struct endpoint *add_peer(struct channel_table *table, uint64_t id, struct endpoint *peer)
{
	stop_awaiting(table, peer);
	return add(table, id, g_rc_box_acquire(peer->out), g_rc_box_acquire(peer->in));
}

static struct endpoint *add_plain(struct channel_table *table, uint64_t id, uint32_t stack)
{
	static const struct {
		enum object_kind kind;
		const char *name;
	} forms[1 << (64 - ENDPOINT_KIND_SHIFT)] = {
		[ENDPOINT_FILE] = {OBJECT_FILE, "a file"},
		[ENDPOINT_TERMINAL] = {OBJECT_TERMINAL, "a terminal or device"},
		[ENDPOINT_SIGNALFD] = {OBJECT_SIGNALFD},
		[ENDPOINT_TIMERFD] = {OBJECT_TIMERFD},
		[ENDPOINT_PIPE] = {OBJECT_PIPE},
		[ENDPOINT_EVENTFD] = {OBJECT_EVENTFD},
		[ENDPOINT_SOCKET] = {OBJECT_SOCKET},
	};
	enum object_kind kind = forms[endpoint_kind(id)].kind;

	if (kind == OBJECT_NONE)
		return NULL;
	return add(table, id,
		   channel_new(table, kind, g_strdup(forms[endpoint_kind(id)].name), stack),
		   kind == OBJECT_SOCKET ? channel_new(table, kind, NULL, stack) : NULL);
}

/* All connections to one server share their two names. */
static struct endpoint *add_connection(struct channel_table *table, uint64_t id,
				       const union endpoint_address *server, bool serves,
				       uint32_t stack)
{
	g_autofree char *address = socket_address_text(server);

	if (!address)
		return add_plain(table, id, stack);
	struct channel *to =
		channel_new(table, OBJECT_SOCKET, g_strconcat("to ", address, NULL), 0);
	struct channel *from =
		channel_new(table, OBJECT_SOCKET, g_strconcat("from ", address, NULL), 0);
	return serves ? add(table, id, to, from) : add(table, id, from, to);
}

/* A listener waits for peers for good. */
static char *listener_key(const union endpoint_address *address)
{
	g_autofree char *port = socket_address_port(address);
	return g_strconcat("listener ", port, NULL);
}

static struct endpoint *find_listener(const struct channel_table *table,
				      const union endpoint_address *address)
{
	g_autofree char *key = listener_key(address);
	GQueue *listeners = g_hash_table_lookup(table->unpaired, key);
	return listeners ? g_queue_peek_tail(listeners) : NULL;
}

/* Listeners on one port are one channel: a connect does not say which it reached. */
static void add_listener(struct channel_table *table, uint64_t id,
			 const union endpoint_address *address, uint32_t stack)
{
	struct endpoint *twin = address->family ? find_listener(table, address) : NULL;
	struct channel *channel =
		twin ? g_rc_box_acquire(twin->in)
		     : channel_new(table, OBJECT_LISTENER, socket_address_text(address), stack);

	await_peer(table, add(table, id, channel, NULL), listener_key(address));
}

static char *unix_key(const union endpoint_address *server, uint64_t client_pid)
{
	g_autofree char *port = socket_address_port(server);
	return g_strdup_printf("unix %" G_GUINT64_FORMAT " %s", client_pid, port);
}

static char *internet_key(const union endpoint_address *own, const union endpoint_address *remote)
{
	g_autofree char *from = socket_address_text(own), *to = socket_address_text(remote);
	return g_strconcat(from, " ", to, NULL);
}

/* Threads that connect at once may reach the listener in another order than they set out. */
static struct endpoint *find_unix_client(const struct channel_table *table, uint64_t id,
					 const struct endpoint_details *details)
{
	g_autofree char *key = unix_key(&details->own, details->client_pid);
	GQueue *clients = g_hash_table_lookup(table->unpaired, key);

	if (!clients)
		return NULL;
	uint32_t inode = clients->length > 1 && table->may_query_sockets
				 ? socket_unix_peer((uint32_t)id)
				 : 0;
	for (GList *link = clients->head; inode && link; link = link->next)
		if ((uint32_t)((struct endpoint *)link->data)->id == inode)
			return link->data;
	return g_queue_peek_head(clients);
}

static struct endpoint *pair_by_addresses(struct channel_table *table, uint64_t id,
					  const struct endpoint_details *details, bool serves)
{
	g_autofree char *swapped = internet_key(&details->remote, &details->own);
	GQueue *peers = g_hash_table_lookup(table->unpaired, swapped);

	if (peers)
		return add_peer(table, id, g_queue_peek_tail(peers));
	struct endpoint *endpoint =
		add_connection(table, id, serves ? &details->own : &details->remote, serves, 0);
	await_peer(table, endpoint, internet_key(&details->own, &details->remote));
	return endpoint;
}

static void add_connected(struct channel_table *table, uint64_t id,
			  const struct endpoint_details *details, bool serves, uint32_t stack)
{
	struct endpoint *client = serves && details->own.family == AF_UNIX
					  ? find_unix_client(table, id, details)
					  : NULL;
	struct endpoint *endpoint;

	if (client)
		endpoint = add_peer(table, id, client);
	else if (socket_address_is_internet(&details->own) &&
		 socket_address_is_internet(&details->remote))
		endpoint = pair_by_addresses(table, id, details, serves);
	else
		endpoint = add_connection(table, id, serves ? &details->own : &details->remote,
					  serves, stack);
	endpoint->serves = serves;
}

static struct channel *begin_connecting(struct channel_table *table, uint64_t id,
					const struct endpoint_details *details, uint32_t stack)
{
	struct endpoint *listener = socket_address_is_local(&details->remote)
					    ? find_listener(table, &details->remote)
					    : NULL;

	if (details->remote.family == AF_UNIX) {
		struct endpoint *endpoint =
			add_connection(table, id, &details->remote, false, stack);
		if (listener)
			await_peer(table, endpoint,
				   unix_key(&details->remote, details->client_pid));
	}
	return listener ? listener->in : NULL;
}

static void describe_socket(struct channel_table *table, uint64_t id, enum endpoint_origin origin,
			    const struct endpoint_details *details, uint32_t stack)
{
	switch (origin) {
	case ENDPOINT_FOUND:
		if (!find(table, id))
			add_connected(table, id, details,
				      socket_seems_accepted(&details->own, &details->remote),
				      stack);
		break;
	case ENDPOINT_CREATED:
		if (endpoint_kind(details->peer) == ENDPOINT_SOCKET && details->peer != id)
			add_peer(table, details->peer, add_plain(table, id, stack));
		break;
	case ENDPOINT_LISTENING:
		add_listener(table, id, &details->own, stack);
		break;
	case ENDPOINT_ACCEPTED:
		add_connected(table, id, details, true, stack);
		break;
	case ENDPOINT_CONNECTED:
		if (details->remote.family != AF_UNIX)
			add_connected(table, id, details, false, stack);
		break;
	default:
		drop(table, find(table, id));
	}
}

struct channel *channels_describe(struct channel_table *table, uint64_t id,
				  enum endpoint_origin origin,
				  const struct endpoint_details *details, uint32_t stack)
{
	if (endpoint_kind(id) != ENDPOINT_SOCKET) {
		struct endpoint *endpoint = origin == ENDPOINT_FOUND
						    ? channels_endpoint(table, id, stack)
						    : add_plain(table, id, stack);
		if (endpoint && details->capacity)
			endpoint->in->capacity = details->capacity;
		return NULL;
	}
	if (origin == ENDPOINT_CONNECTING)
		return begin_connecting(table, id, details, stack);
	describe_socket(table, id, origin, details, stack);
	return NULL;
}

static void move_to_end(struct channel_table *table, struct endpoint *endpoint, bool was_closed)
{
	g_queue_unlink(queue_of(table, endpoint), &endpoint->link);
	endpoint->was_closed = was_closed;
	g_queue_push_tail_link(queue_of(table, endpoint), &endpoint->link);
}

struct endpoint *channels_endpoint(struct channel_table *table, uint64_t id, uint32_t stack)
{
	struct endpoint **recent = &table->recent[id % RECENT_SIZE], *endpoint = *recent;

	/* Its place among those that were used in this round does not matter. */
	if (G_LIKELY(endpoint && endpoint->id == (id & ~ENDPOINT_WRITE_END) &&
		     endpoint->used_in == table->sink->round && !endpoint->was_closed))
		return endpoint;
	if (!(endpoint = find(table, id)))
		return add_plain(table, id, stack);
	move_to_end(table, endpoint, false);
	endpoint->used_in = table->sink->round;
	return *recent = endpoint;
}

void channels_note_close(struct channel_table *table, struct endpoint *endpoint)
{
	move_to_end(table, endpoint, true);
	if (table->closed.length > CLOSED_KEPT)
		drop(table, g_queue_peek_head(&table->closed));
}

void channels_watch(struct channel_table *table, struct epoll_watch watch, uint64_t id)
{
	struct endpoint *endpoint = find(table, id);
	struct watch_entry *entry = g_new(struct watch_entry, 1);

	if (g_hash_table_size(table->watches) >= WATCHES_KEPT)
		g_hash_table_remove_all(table->watches);
	if (endpoint)
		endpoint->watch = watch;
	*entry = (struct watch_entry){watch, id & ~ENDPOINT_WRITE_END};
	g_hash_table_add(table->watches, entry);
}

uint64_t channels_watched(const struct channel_table *table, struct epoll_watch watch)
{
	const struct watch_entry *entry = g_hash_table_lookup(table->watches, &watch);
	return entry ? entry->id : 0;
}

static void define(const struct channel *channel, const struct tracked_thread *user)
{
	namer_add_object(channel->table->sink->namer, channel->id,
			 &(struct object){.kind = channel->kind,
					  .name = channel->name,
					  .process = user->process->id,
					  .stack = channel->stack},
			 (struct location){0});
}

uint32_t channel_object(struct channel *channel, const struct tracked_thread *user)
{
	struct channel_table *table = channel->table;

	if (G_LIKELY(channel->id))
		return channel->id;
	g_autofree char *key = spare_key(channel);
	GArray *spare = table->spare_ids ? g_hash_table_lookup(table->spare_ids, key) : NULL;
	if (!spare || !spare->len) {
		channel->id = ids_take(table->sink->ids, DEFINITION_OBJECT, strlen(key));
		define(channel, user);
		return channel->id;
	}
	channel->id = g_array_index(spare, uint32_t, spare->len - 1);
	channel->has_final_name = true;
	g_array_set_size(spare, spare->len - 1);
	sink_emit(table->sink, &(struct event){.kind = EVENT_CLOSE,
					       .thread = user->id,
					       .object = channel->id,
					       .value = CLOSE_FOR_REUSE});
	return channel->id;
}

void channel_note_use(struct channel *channel, const struct tracked_thread *user, bool sends)
{
	const char *name = user->process->definition.name;

	*(sends ? &channel->sent_at : &channel->received_at) = channel->table->sink->time;
	if (channel->kind != OBJECT_PIPE || channel->has_final_name)
		return;
	if (sends && !channel->sender)
		channel->sender = g_intern_string(name);
	if (sends || !channel->sender)
		return;
	channel->has_final_name = true;
	if (strcmp(channel->sender, name) != 0) {
		channel->name = g_strconcat(channel->sender, " | ", name, NULL);
		define(channel, user);
	}
}
