/*
 * The trace reader, and what stands on it. An input that starts like a trace is read as it is. Any
 * other is a byte of options, then blocks that are neither compressed nor checksummed: they get
 * both here, so that mutations reach the decoders.
 */
#include "analysis/analysis.h"
#include "fuzz/targets.h"
#include "output/dump.h"
#include "output/report/report.h"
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
	for (uint8_t options = 0; options < 3 << DUMP_SHIFT; options += 5)
		g_ptr_array_add(seeds, unpack(trace, options));
	trace_close(trace);
}

const struct fuzz_target fuzz_trace = {"trace", run, add_seeds};
