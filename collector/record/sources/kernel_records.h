/* The kernel's records: into a queue when they are drained, and into events in their turn. */
#pragma once

#include "record/host/tracepoint.h"
#include "record/processes/watches.h"
#include "record/transport/merge.h"
#include "record/transport/perf_ring.h"

#include <asm/perf_regs.h>

/* A sample holds these registers, in this order. */
#ifdef __x86_64__
#define SAMPLE_REGISTERS (1 << PERF_REG_X86_BP | 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP)
enum {
	SAMPLE_FP,
	SAMPLE_SP,
	SAMPLE_IP,
	SAMPLE_REGISTER_COUNT,
	SAMPLE_LINK = SAMPLE_IP
};
#else
#define SAMPLE_REGISTERS (UINT64_C(15) << PERF_REG_ARM64_X29)
enum {
	SAMPLE_FP,
	SAMPLE_LINK,
	SAMPLE_SP,
	SAMPLE_IP,
	SAMPLE_REGISTER_COUNT
};
#endif

enum {
	SAMPLE_STACK_BYTES = 16 << 10
};

struct kernel_decoder {
	struct sink *sink;
	const struct session *session;
	struct process_table *processes;
	struct watch_table *watches;
	struct looks *looks;
	struct tracepoint wakes;
	uint64_t switches_since; /* a little after the latest resume */
	bool is_sampling;        /* by perf, whose timer is reprogrammed at each switch */
};

enum stream_kind {
	STREAM_TASKS, /* and switches */
	STREAM_SAMPLES,
	STREAM_WAKES,
	STREAM_BLOCKS, /* uninterruptible ones, with their stacks */
};

struct core_stream {
	struct source source; /* its context is the decoder */
	struct perf_ring ring;
	struct perf_ring switches; /* an event of its own in that ring, so a pause can stop it */
	uint32_t cpu;
	enum stream_kind kind;
	uint64_t last_queued_at;
	/* Records dropped so far: by the kernel's LOST records, and by all that we know. */
	uint64_t lost_announced, lost_known;
	/* As far as the merge has come. */
	uint32_t running_tid;
	uint64_t lost_emitted, throttled_at;
};

void kernel_record_queue(void *core_stream, const struct perf_event_header *record);
/* The kernel announces a loss with its next record, and there may never be one. So ask. */
void kernel_record_queue_overflow(struct core_stream *stream);
void kernel_record_take(struct source *source, const struct record *record);
