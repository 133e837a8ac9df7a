#include "record/sources/kernel_waits.h"

#include "record/processes/stacks.h"
#include "symbols/kernel_symbols.h"

#include <linux/perf_event.h>

static const struct {
	const char *functions;
	enum call call;
} reasons[] = {
	{"rwsem_down_*", CALL_kernel_lock},    {"__mutex_lock*", CALL_kernel_lock},
	{"__vma_*", CALL_kernel_lock},         {"handle_mm_fault", CALL_page_fault},
	{"__*_sys_fdatasync", CALL_fdatasync}, {"__*_sys_fsync", CALL_fsync},
};

static enum call reason_in(const char *function)
{
	for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
		if (g_pattern_match_simple(reasons[i].functions, function))
			return reasons[i].call;
	return CALL_none;
}

void kernel_waits_take(struct tracked_thread *thread, const uint64_t *chain, size_t count,
		       struct unwind_request user)
{
	struct location frames[MOST_KERNEL_FRAMES];
	uint32_t depth = 0;
	enum call call = CALL_none;

	for (size_t i = 0; i < count && depth < MOST_KERNEL_FRAMES; i++) {
		/* One byte back from a return address is inside the call. */
		struct location frame = chain[i] < (uint64_t)PERF_CONTEXT_MAX
						? kernel_locate(chain[i] - 1)
						: (struct location){0};
		if (!frame.module)
			continue;
		/* Up to here it is the same for every switch. */
		if (g_str_equal(kernel_function(frame), "__schedule")) {
			depth = 0;
			continue;
		}
		call = call ?: reason_in(kernel_function(frame));
		frames[depth++] = frame;
	}
	thread->look.exact_call = (uint8_t)(call ?: CALL_system_call);
	thread->look.exact_stack = stacks_of_kernel_wait(thread->process, frames, depth, user);
}
