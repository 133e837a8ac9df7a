/* Files with sound checksums whose events do, or do not, make sense. */
#include "support/harness.h"
#include "trace/open_state.h"
#include "trace/story.h"

#include <criterion/criterion.h>

#define OF_FIRST(what, ...) ((struct event){.thread = 1, .kind = EVENT_##what, __VA_ARGS__})
#define PROBLEM_OF(...)                                                                            \
	problem_of((const struct event[]){__VA_ARGS__},                                            \
		   sizeof((const struct event[]){__VA_ARGS__}) / sizeof(struct event))

/* The first thread's start comes before them. */
static const char *problem_of(const struct event *events, size_t count)
{
	struct trace_writer *writer = story_writer("t.weft", NULL);

	trace_writer_event(writer, &OF_FIRST(THREAD_START));
	for (size_t i = 0; i < count; i++)
		trace_writer_event(writer, &events[i]);
	finish(writer, 0);
	/* Whatever is wrong, a cursor keeps its promises. */
	read_events(open_trace("t.weft"), 0, UINT64_MAX);
	return first_problem("t.weft") ?: "";
}

Test(verify, accepts_what_programs_do)
{
	cr_assert_str_empty(PROBLEM_OF(OF_FIRST(WAIT_BEGIN), OF_FIRST(THREAD_END)));
	cr_assert_str_empty(
		PROBLEM_OF(OF_FIRST(ACQUIRE, .object = 1), OF_FIRST(RELEASE, .object = 2)));
	cr_assert_str_empty(PROBLEM_OF(OF_FIRST(REGION_END), OF_FIRST(TASK_END)));
	cr_assert_str_empty(PROBLEM_OF(OF_FIRST(LOST, .value = 3), OF_FIRST(WAIT_END)));
	cr_assert_str_empty(
		PROBLEM_OF(OF_FIRST(PAUSE), OF_FIRST(THREAD_NAME), OF_FIRST(THREAD_END)));
	cr_assert_str_empty(PROBLEM_OF({.kind = EVENT_KERNEL_LOST, .value = 1}));
	cr_assert_str_empty(PROBLEM_OF(
		OF_FIRST(WAIT_BEGIN, .call = CALL_poll), OF_FIRST(WAIT_BEGIN, .call = CALL_write),
		OF_FIRST(WAIT_END, .call = CALL_write), OF_FIRST(WAIT_END, .call = CALL_poll)));
}

Test(verify, names_what_is_inconsistent)
{
	const char *const cases[][2] = {
		{PROBLEM_OF(OF_FIRST(WAIT_END)), "never began"},
		{PROBLEM_OF(OF_FIRST(WAIT_BEGIN, .call = CALL_poll),
			    OF_FIRST(WAIT_END, .call = CALL_read)),
		 "another call"},
		{PROBLEM_OF({.thread = 2, .kind = EVENT_MARK}), "outside the thread's life"},
		{PROBLEM_OF(OF_FIRST(THREAD_END), OF_FIRST(MARK)), "outside the thread's life"},
		{PROBLEM_OF(OF_FIRST(THREAD_START)), "not free"},
		{PROBLEM_OF(OF_FIRST(THREAD_END), OF_FIRST(THREAD_START)), "not free"},
		{PROBLEM_OF(OF_FIRST(RESUME)), "follows no pause"},
		{PROBLEM_OF(OF_FIRST(PAUSE), OF_FIRST(MARK)), "inside a pause"},
		{PROBLEM_OF(OF_FIRST(ACQUIRE, .object = 999)), "object 999"},
		{PROBLEM_OF(OF_FIRST(SAMPLE, .stack = 999)), "stack 999"},
		{PROBLEM_OF(OF_FIRST(SWITCH_IN, .other = TRACE_MAX_CPUS)), "core"},
		{PROBLEM_OF(OF_FIRST(COUNT, .value = -1)), "negative"},
		{PROBLEM_OF({.kind = EVENT_KERNEL_LOST, .object = 1}), "host"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		cr_expect(strstr(cases[i][0], cases[i][1]), "'%s' lacks '%s'", cases[i][0],
			  cases[i][1]);
}

Test(verify, a_stack_of_undefined_frames)
{
	struct trace_writer *writer = story_writer("t.weft", NULL);

	trace_writer_define_stack(writer, 1,
				  &(struct stack){.depth = 1, .frames = (uint32_t[]){50}});
	finish(writer, 0);
	cr_assert_str_eq(first_problem("t.weft"), "frame 50 is used but not defined");
}
