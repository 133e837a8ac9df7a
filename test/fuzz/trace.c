/*
 * The trace reader, and what stands on it. An input that starts like a trace is read as it is. Any
 * other is a byte of options, then blocks that are neither compressed nor checksummed: they get
 * both here, so that mutations reach the decoders.
 */
#include "analysis/analysis.h"
#include "fuzz/targets.h"
#include "output/dump.h"
#include "output/report/report.h"
#include "trace/event_codec.h"
#include "trace/reader.h"
#include "trace/verify.h"

#include <sys/mman.h>
#include <unistd.h>

#define SEED_TRACE "test/trace/format1/every_kind.weft"

enum option {
	WITHOUT_INDEX = 1 << 0,
	IN_A_WINDOW = 1 << 1,
	OF_ONE_THREAD = 1 << 2,
	WITH_REPORT = 1 << 3, /* which takes most of the time */
	DUMP_SHIFT = 4,
	WITHOUT_SWITCHES = 1 << 6,
};

static void pack(int fd, const uint8_t *at, const uint8_t *end, unsigned options)
{
	struct block_header header;
	struct block_file file;
	uint64_t end_time = 0;

	block_file_start(&file, fd);
	while ((size_t)(end - at) >= sizeof header) {
		memcpy(&header, at, sizeof header);
		at += sizeof header;
		header.raw_size = MIN(header.raw_size, (size_t)(end - at));
		header.split = MIN(header.split, header.raw_size);
		block_file_add(&file, header, at);
		at += header.raw_size;
		end_time = MAX(end_time, header.last_time);
	}
	if (!(options & WITHOUT_INDEX))
		block_file_end(&file, 0, end_time);
	block_file_clear(&file);
}

static void check_reference(void *definitions, enum definition_kind kind, uint32_t id)
{
	g_assert(id < definitions_limit(definitions, kind));
}

static void check_promises(struct trace *trace, const struct timeline_filter *filter)
{
	struct trace_cursor *cursor = trace_cursor_new(trace, filter->from, filter->to);
	g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
	uint64_t time = filter->from;

	for (const struct event *event; (event = trace_cursor_next(cursor)); time = event->time) {
		void *thread = GUINT_TO_POINTER(event->thread);

		g_assert(event->kind < EVENT_KIND_COUNT && event->value_count <= TRACE_MAX_VALUES);
		g_assert(event->time >= time &&
			 event->time <= MIN(filter->to, trace_end_time(trace)));
		g_assert(!event_has_core(event->kind) || event->other < TRACE_MAX_CPUS);
		event_visit_references(event, check_reference, trace->definitions);
		if (event->kind == EVENT_THREAD_START)
			g_assert_true(g_hash_table_add(live, thread));
		g_assert(event->kind == EVENT_KERNEL_LOST || g_hash_table_contains(live, thread));
		if (event->kind == EVENT_THREAD_END)
			g_hash_table_remove(live, thread);
	}
	trace_cursor_free(cursor);
}

static void read_every_way(struct trace *trace, unsigned options)
{
	struct timeline_filter filter = TIMELINE_EVERYTHING;
	struct report_options report = {.terminal.width = 100};
	struct dump_options dump = {(options >> DUMP_SHIFT) % (DUMP_JSONL + 1), true, true};
	struct verdict verdict;
	FILE *sink = fopen("/dev/null", "w");

	if (options & IN_A_WINDOW) {
		filter.from = trace_end_time(trace) / 2;
		filter.to = trace_end_time(trace) / 8 * 7;
	}
	filter.thread = options & OF_ONE_THREAD ? "work*" : NULL;
	trace_verify(trace, &verdict);
	verdict_clear(&verdict);
	check_promises(trace, &filter);
	dump_write(trace, &filter, &dump, sink);

	if (options & WITH_REPORT) {
		struct analysis *analysis = analysis_run(trace, &filter, NULL, 0);

		report_write_text(analysis, &report, sink);
		report_write_json(analysis, 0, sink);
		analysis_free(analysis);
	}
	fclose(sink);
}

static void run(const uint8_t *data, size_t size)
{
	if (size == 0)
		return;
	int fd = memfd_create("fuzz", 0);
	unsigned options = data[0];

	if (data[0] == (uint8_t)TRACE_MAGIC[0])
		g_assert_true(write(fd, data, size) == (ssize_t)size);
	else
		pack(fd, data + 1, data + size, options);
	struct trace *trace = trace_open_fd(fd, "fuzz", NULL);
	if (trace)
		read_every_way(trace, options);
	trace_close(trace);
}

/* The run's table of names is most of its bytes, and nothing reads it. */
static void shorten_run(struct block_header *header, uint8_t *payload)
{
	char *names = strstr((char *)payload, ",\"names\":");

	if (header->kind == BLOCK_RUN && names) {
		*names = '}';
		header->raw_size = (uint32_t)(names + 1 - (char *)payload);
	}
}

static GBytes *unpack(const struct trace *trace, uint8_t options)
{
	GByteArray *bytes = g_byte_array_append(g_byte_array_new(), &options, 1);

	for (size_t i = 0; i < trace->layout.blocks->len; i++) {
		struct block block = *block_at(trace->layout.blocks, i);
		g_autofree uint8_t *payload = block_read(trace->fd, &block, NULL);

		shorten_run(&block.header, payload);
		g_byte_array_append(bytes, (const uint8_t *)&block.header, sizeof block.header);
		g_byte_array_append(bytes, payload, block.header.raw_size);
	}
	return g_byte_array_free_to_bytes(bytes);
}

static void add_seeds(GPtrArray *seeds)
{
	struct trace *trace = trace_open(SEED_TRACE, NULL);
	char *bytes = NULL;
	size_t size = 0;

	g_assert_true(trace && g_file_get_contents(SEED_TRACE, &bytes, &size, NULL));
	g_ptr_array_add(seeds, g_bytes_new_take(bytes, size));
	for (int options = 0; options < 3 << DUMP_SHIFT; options += 5)
		g_ptr_array_add(seeds, unpack(trace, options));
	trace_close(trace);
}

const struct fuzz_target fuzz_trace = {"trace", run, add_seeds};

/*
 * The `events` target has the seed trace's run and definitions, and an input of options and these.
 * Nearly every mutation is then a well-formed event, in an order that no program would make.
 */
struct small_event {
	uint8_t kind, thread, call, flags, result, object, other, stack;
	uint8_t step, value, values[4];
};

/* From 0 to beyond 2^63. */
static uint64_t widen(uint8_t number)
{
	return (uint64_t)(number % 8) << (number / 8 * 2);
}

static uint8_t narrow(uint64_t number)
{
	uint8_t shift = 0;

	for (; number >= 8; number >>= 2)
		shift++;
	return (uint8_t)(shift * 8 + (uint8_t)number);
}

static void add_small_events(struct block_file *file, const uint8_t *data, size_t size)
{
	struct block_header header = {.kind = BLOCK_EVENTS};
	struct event_encoder encoder;
	struct small_event small;
	uint64_t values[G_N_ELEMENTS(small.values)];

	event_encoder_init(&encoder, 0);
	for (; size >= sizeof small; data += sizeof small, size -= sizeof small) {
		memcpy(&small, data, sizeof small);
		for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
			values[i] = widen(small.values[i]);
		event_encoder_append(
			&encoder,
			&(struct event){.time = encoder.last.time + widen(small.step),
					.value = (int64_t)widen(small.value),
					.thread = small.thread % 8,
					.object = small.object % 16,
					.other = small.other % 8,
					.stack = small.stack % 32,
					.kind = small.kind % EVENT_KIND_COUNT,
					.call = small.call,
					.flags = small.flags,
					.result = small.result % 8,
					.value_count = small.values[0] ? G_N_ELEMENTS(values) : 0,
					.values = values});
	}
	g_autofree uint8_t *payload = event_encoder_take(&encoder, &header);
	block_file_add(file, header, payload);
	block_file_end(file, 0, header.last_time);
	event_encoder_clear(&encoder);
}

static void run_events(const uint8_t *data, size_t size)
{
	if (size == 0)
		return;
	struct trace *seed = trace_open(SEED_TRACE, NULL);
	struct block_file file;

	block_file_start(&file, memfd_create("fuzz", 0));
	for (size_t i = 0; !block_has_events(&block_at(seed->layout.blocks, i)->header); i++)
		block_file_copy(&file, seed->fd, block_at(seed->layout.blocks, i));
	add_small_events(&file, data + 1, size - 1);
	struct trace *trace = trace_open_fd(file.fd, "fuzz", NULL);
	run_host(trace->run, 0)->has_switches = !(data[0] & WITHOUT_SWITCHES);
	read_every_way(trace, data[0] | WITH_REPORT);
	trace_close(trace);
	trace_close(seed);
	block_file_clear(&file);
}

static void add_event_seeds(GPtrArray *seeds)
{
	struct trace *trace = trace_open(SEED_TRACE, NULL);
	struct trace_cursor *cursor = trace_cursor_new(trace, 0, UINT64_MAX);
	g_autoptr(GByteArray) bytes = g_byte_array_set_size(g_byte_array_new(), 1);
	const uint8_t options[] = {0, IN_A_WINDOW, OF_ONE_THREAD, WITHOUT_SWITCHES};
	uint64_t time = 0;

	for (const struct event *event; (event = trace_cursor_next(cursor)); time = event->time) {
		struct small_event small = {event->kind,
					    event->thread,
					    event->call,
					    event->flags,
					    event->result,
					    event->object,
					    event->other,
					    event->stack,
					    narrow(event->time - time),
					    narrow(event->value),
					    {0}};

		for (size_t i = 0; i < MIN(event->value_count, sizeof small.values); i++)
			small.values[i] = narrow(event->values[i]);
		g_byte_array_append(bytes, (const uint8_t *)&small, sizeof small);
	}
	for (size_t i = 0; i < sizeof options; i++) {
		bytes->data[0] = options[i];
		g_ptr_array_add(seeds, g_bytes_new(bytes->data, bytes->len));
	}
	trace_cursor_free(cursor);
	trace_close(trace);
}

const struct fuzz_target fuzz_events = {"events", run_events, add_event_seeds};
