/* Reading a hardware counter without a system call, by the protocol in perf_event_open(2). */
#pragma once

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct counter_sample {
	uint64_t value, enabled, running;
};

/* The two instructions that it takes, apart so that a test can script them. */
struct counter_instructions {
	uint64_t (*read_counter)(uint32_t index);
	uint64_t (*read_cycles)(void);
};

/* False if the counter is not on this core just now, or the kernel does not offer this. */
static inline bool counter_page_read(const volatile struct perf_event_mmap_page *page,
				     struct counter_instructions instructions,
				     struct counter_sample *sample)
{
	uint32_t sequence;

	/* The kernel updates the page on this same core, so only the compiler needs ordering. */
	do {
		sequence = page->lock;
		atomic_signal_fence(memory_order_seq_cst);
		uint32_t index = page->index;
		unsigned unused_bits = 64U - page->pmc_width;
		if (!page->cap_user_rdpmc || !page->cap_user_time || !index || unused_bits >= 64)
			return false;

		uint64_t cycles = instructions.read_cycles();
		uint64_t low_bits = cycles & ((UINT64_C(1) << page->time_shift) - 1);
		uint64_t elapsed = page->time_offset +
				   (cycles >> page->time_shift) * page->time_mult +
				   ((low_bits * page->time_mult) >> page->time_shift);
		int64_t count = (int64_t)(instructions.read_counter(index - 1) << unused_bits) >>
				unused_bits;
		*sample = (struct counter_sample){(uint64_t)page->offset + (uint64_t)count,
						  page->time_enabled + elapsed,
						  page->time_running + elapsed};
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != sequence);
	return true;
}
