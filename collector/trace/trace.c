#include "base/numbers.h"
#include "trace/definition_codec.h"
#include "trace/reader.h"
#include "trace/run_codec.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

void trace_note_flaw(struct trace *trace, const char *flaw)
{
	if (trace->damage)
		return;
	g_autofree char *name = g_utf8_make_valid(trace->name, -1);

	trace->damage = g_strdup_printf("%s %s", name, flaw);
	if (trace->run)
		run_warn(trace->run, "%s. Only its sound parts were read.", trace->damage);
}

void trace_note_damage(struct trace *trace, const struct block *block)
{
	g_autofree char *flaw =
		g_strdup_printf("is damaged in the block at byte %" PRIu64, block->offset);

	trace_note_flaw(trace, flaw);
}

uint8_t *trace_read_block(struct trace *trace, const struct block *block)
{
	bool intact;
	uint8_t *payload = block_read(trace->fd, block, &intact);

	if (!intact)
		trace_note_damage(trace, block);
	return payload;
}

/* The last sound run wins. Blocks that nothing else reads are checked on the way. */
static struct run *read_run(struct trace *trace)
{
	struct run *run = NULL;

	for (size_t i = trace->layout.blocks->len; i-- > 0;) {
		const struct block *block = block_at(trace->layout.blocks, i);

		if (block->header.kind == BLOCK_RUN && !run) {
			g_autofree char *text = (char *)trace_read_block(trace, block);

			run = text ? run_decode(text, block->header.raw_size) : NULL;
			if (!run)
				trace_note_damage(trace, block);
		} else if (!block_has_events(&block->header) &&
			   block->header.kind != BLOCK_DEFINITIONS &&
			   !block_is_intact(trace->fd, block)) {
			trace_note_damage(trace, block);
		}
	}
	return run;
}

static void allow_reference(void *definitions, enum definition_kind kind, uint32_t id)
{
	definitions_allow(definitions, kind, id);
}

static void read_definitions(struct trace *trace)
{
	const GArray *blocks = trace->layout.blocks;
	uint64_t offset = sizeof(struct file_header);
	bool lost = false;

	trace->definitions =
		definitions_new(definition_id_bound(trace->layout.size), trace->run->hosts->len);
	for (size_t i = 0; i < blocks->len; i++) {
		const struct block *block = block_at(blocks, i);

		lost |= block->offset != offset;
		offset = block->offset + block_size(&block->header);
		if (block->header.kind != BLOCK_DEFINITIONS)
			continue;
		g_autofree uint8_t *payload = trace_read_block(trace, block);
		if (!payload ||
		    !definitions_decode(trace->definitions, payload, block->header.raw_size)) {
			trace_note_damage(trace, block);
			lost = true;
		}
	}
	/* Locks that have lost their names must still be told apart. */
	if (lost)
		blocks_visit_references(trace->fd, blocks, allow_reference, trace->definitions);
}

static bool load(struct trace *trace, GError **error)
{
	if (!layout_read(&trace->layout, trace->fd, trace->name, error))
		return false;
	if (trace->layout.flaw)
		trace_note_flaw(trace, trace->layout.flaw);
	struct run *run = read_run(trace);
	if (!run && trace->damage && trace_event_count(trace) == 0)
		return fail(error, "%s, and nothing in it can be read; record again",
			    trace->damage);

	trace->run = run ?: run_decode("{}", 2);
	if (trace->damage)
		run_warn(trace->run, "%s. Only its sound parts were read.", trace->damage);
	read_definitions(trace);
	return true;
}

struct trace *trace_open_fd(int fd, const char *name, GError **error)
{
	struct trace *trace = g_new0(struct trace, 1);

	trace->fd = fd;
	trace->name = g_strdup(name);
	if (!load(trace, error))
		g_clear_pointer(&trace, trace_close);
	return trace;
}

struct trace *trace_open(const char *path, GError **error)
{
	/* Without O_NONBLOCK, opening a pipe would hang. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0)
		return trace_open_fd(fd, path, error);

	int code = errno;
	g_autofree char *partial = g_strconcat(path, ".partial", NULL);
	g_autofree char *advice = NULL;
	if (code == ENOENT && access(partial, F_OK) == 0)
		advice = g_strdup_printf("; its recording has not finished, but %s can be read",
					 partial);
	else if (code == ENOENT)
		advice = g_strdup("; check the name, or make a trace with `weft record`");
	else if (code == EACCES)
		advice = g_strdup("; a trace belongs to the user who recorded it");
	g_set_error(error, WEFT_ERROR, ERROR_FAILED, "cannot open %s: %s%s", path, g_strerror(code),
		    advice ?: "");
	return NULL;
}

void trace_drop_definitions(struct trace *trace)
{
	g_clear_pointer(&trace->definitions, definitions_free);
}

void trace_close(struct trace *trace)
{
	if (!trace)
		return;
	close(trace->fd);
	layout_clear(&trace->layout);
	run_free(trace->run);
	trace_drop_definitions(trace);
	g_free(trace->damage);
	g_free(trace->name);
	g_free(trace);
}

const char *trace_name(const struct trace *trace)
{
	return trace->name;
}

const struct run *trace_run(const struct trace *trace)
{
	return trace->run;
}

const struct definitions *trace_definitions(const struct trace *trace)
{
	return trace->definitions;
}

uint64_t trace_start_time(const struct trace *trace)
{
	return trace->layout.start_time;
}

uint64_t trace_end_time(const struct trace *trace)
{
	return trace->layout.end_time;
}

uint64_t trace_event_count(const struct trace *trace)
{
	return blocks_count_events(trace->layout.blocks);
}

uint64_t trace_events_before(const struct trace *trace, uint64_t time)
{
	uint64_t count = 0;

	for (size_t i = 0; i < trace->layout.blocks->len; i++) {
		const struct block_header *header = &block_at(trace->layout.blocks, i)->header;
		if (header->kind != BLOCK_EVENTS || header->first_time >= time)
			continue;
		count += time > header->last_time
				 ? header->count
				 : part_of(header->count, time - header->first_time,
					   header->last_time - header->first_time);
	}
	return count;
}

bool trace_ignores_threads(const struct trace *trace)
{
	for (size_t i = 0; i < trace->layout.blocks->len; i++)
		if (block_at(trace->layout.blocks, i)->header.flags & BLOCK_IGNORES_THREADS)
			return true;
	return false;
}

uint32_t trace_intern_stack(struct trace *trace, const struct stack *stack)
{
	return definitions_intern_stack(trace->definitions, stack);
}

bool trace_is_complete(const struct trace *trace)
{
	return !trace->damage;
}

const char *trace_damage(const struct trace *trace)
{
	return trace->damage;
}

void trace_set_progress(struct trace *trace, void (*progress)(void *context, double done),
			void *context)
{
	trace->progress = progress;
	trace->progress_context = context;
}
