/* Where every part of the recorder sends its events. Only the recorder's own thread touches it. */
#pragma once

#include "base/numbers.h"
#include "record/sink/ids.h"
#include "record/sink/namer.h"
#include "record/sink/overhead.h"

struct sink {
	struct trace_writer *writer;
	struct run *run;
	struct namer *namer;
	struct id_pools *ids;
	GHashTable *strings; /* text -> id */
	uint64_t time;  /* of the record being taken; between records, how far the merge has come */
	uint64_t round; /* of draining and merging */
	bool paused, is_flight_recorder;
	guint warnings_stored;
	/* For triggers.h: what is too long, or 0; and the first since the last check that was. */
	uint64_t slow_ns;
	struct {
		uint64_t begin, end;
	} slow;
	struct tallies tallies;
};

/* sink->run is the caller's to set first. The sink must be cleared even if this fails. */
MUST_CHECK bool sink_start(struct sink *sink, const char *path, struct trace_writer_options options,
			   GError **error);
/* Removes the file, unless the caller has taken the writer and finished it. */
void sink_clear(struct sink *sink);

uint32_t sink_intern_string(struct sink *sink, const char *text);
void sink_set_paused(struct sink *sink, bool paused);
void sink_store_new_warnings(struct sink *sink);

static inline void sink_emit(struct sink *sink, struct event *event)
{
	event->time = sink->time;
	if (sink->is_flight_recorder)
		ids_note_event(sink->ids, event);
	trace_writer_event(sink->writer, event);
}

static inline void sink_note_length(struct sink *sink, uint64_t begin)
{
	if (sink->slow_ns && sink->time - begin > sink->slow_ns && !sink->slow.end &&
	    !sink->paused) {
		sink->slow.begin = begin;
		sink->slow.end = sink->time;
	}
}
