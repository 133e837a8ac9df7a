/*
 * Turns the library's endpoints (see endpoint.h) into channels: objects that stand for one
 * direction of a pipe, eventfd or connection, with the same id at both ends.
 */
#pragma once

#include "endpoint.h"
#include "record/processes/tracked.h"

/* Counted references: those of the endpoints at its ends. */
struct channel {
	struct channel_table *table;
	enum object_kind kind;
	uint32_t id;    /* 0 until an event needs it */
	uint32_t stack; /* what it is named after, if `name` is NULL */
	char *name;
	uint64_t capacity;
	uint64_t sent_at, received_at;
	const char *sender; /* of a pipe: its first sender's process's name, interned */
	bool has_final_name;
};

struct endpoint {
	uint64_t id;
	struct channel *in, *out; /* one and the same, unless it is a socket */
	bool serves, was_closed;
	uint64_t asked_at; /* if it serves: when the input came that it has not answered; or 0 */
	uint64_t used_in;  /* a round */
	GList link;
	char *pairing_key; /* under which its peer will look for it */
	struct epoll_watch {
		uint64_t epoll, data;
	} watch;
};

struct channel_table *channel_table_new(struct sink *sink, bool may_query_sockets);
void channel_table_free(struct channel_table *table);
/* See ids.h. */
void channels_forget(struct channel_table *table);

/* Takes a RECORD_ENDPOINT. Returns the listener that it is about to connect to, or NULL. */
struct channel *channels_describe(struct channel_table *table, uint64_t id,
				  enum endpoint_origin origin,
				  const struct endpoint_details *details, uint32_t stack);
/* Made up if it was never described. NULL for 0 and for ENDPOINT_OTHER. Valid until the next. */
struct endpoint *channels_endpoint(struct channel_table *table, uint64_t id, uint32_t stack);
void channels_note_close(struct channel_table *table, struct endpoint *endpoint);

void channels_watch(struct channel_table *table, struct epoll_watch watch, uint64_t id);
/* The id of the endpoint that an epoll reports with this data, or 0. */
uint64_t channels_watched(const struct channel_table *table, struct epoll_watch watch);

/* The channel's object, defined on this first use if need be. */
uint32_t channel_object(struct channel *channel, const struct tracked_thread *user);
/* A pipe between two programs is named after them. */
void channel_note_use(struct channel *channel, const struct tracked_thread *user, bool sends);
