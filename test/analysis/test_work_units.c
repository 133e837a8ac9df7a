#include "analysis/work_units.h"
#include "support/assertions.h"
#include "support/script.h"

#include <math.h>

enum {
	MAX_UNITS = 16
};

static struct script *s;
static struct actor *a, *b;
static struct work_summary *summary;
static char *units[MAX_UNITS]; /* by id: "name begin-end running@cpu #cycles dependencies" */

static void two_threads(void)
{
	s = script_new();
	script_counter(s, "cycles");
	script_counter(s, "instructions");
	a = script_thread(s, 0, "a", NULL);
	b = script_thread(s, 5, "b", a);
}

TestSuite(work_units, .init = two_threads);

static void note_unit(void *context, const struct work_unit *unit)
{
	GString *text = g_string_new(unit->is_task ? unit->name : unit->thread->name);
	(void)context;
	g_string_append_printf(text, " %d-%d %d@%d", (int)unit->begin, (int)unit->end,
			       (int)unit->running_ns, unit->cpu);
	if (unit->counters[0].value != UNMEASURED)
		g_string_append_printf(text, " #%d", (int)unit->counters[0].value);
	for (size_t i = 0; i < unit->dependency_count; i++)
		g_string_append_printf(text, " %s:%d",
				       dependency_kind_name(unit->dependencies[i].kind),
				       (int)unit->dependencies[i].unit);
	cr_assert(unit->id < MAX_UNITS && !units[unit->id]);
	units[unit->id] = g_string_free(text, false);
}

static void cut(void)
{
	struct trace *trace = script_open(s, 100);
	struct unit_cutter *cutter = unit_cutter_new(trace, note_unit, NULL);
	struct timeline_observer observer = unit_cutter_observer(cutter);
	struct timeline_totals totals;
	timeline_replay(trace, &TIMELINE_EVERYTHING, &observer, 1, &totals);
	summary = unit_cutter_finish(cutter, &totals);
}

#define assert_unit(id, expected) cr_assert_str_eq(units[id], expected, "it is %s", units[id])
#define CORE(i) g_array_index(summary->cores, struct core_work, i)

static void read_counters(struct actor *actor, uint64_t time, uint64_t cycles)
{
	script_values(actor, time, EVENT_COUNTERS, time, time, cycles, time, time, 2 * cycles);
}

Test(work_units, are_cut_at_waits)
{
	read_counters(b, 20, 150);
	read_counters(b, 60, 170);
	script_call_event(b, 20, EVENT_WAIT_BEGIN, CALL_sem_wait, "sem", NULL);
	script_blocked(b, 23, 58);
	script_call_event(b, 60, EVENT_WAIT_END, CALL_sem_wait, "sem", NULL);
	script_preempted(b, 70, 80);
	read_counters(b, 89, 400);
	script_exit(b, 90);
	script_call(a, 50, CALL_sem_post, "sem", NULL);
	script_sleep(a, 52, 55, NULL);
	cut();

	assert_unit(1, "a 0-52 52@0");
	assert_unit(2, "b 5-20 15@1 #150 create:1");
	assert_unit(3, "a 55-100 45@0 sequence:1");
	assert_unit(4, "b 60-90 20@1 #230 sequence:2 wake:1");
	assert_number(summary->units, 4);
	assert_number(CORE(1).work_ns, 35);
	assert_number(CORE(1).sync_ns, 5);
	assert_number(CORE(1).queued_ns, 18);
	assert_number(CORE(1).idle_ns, 60);
	cr_assert_float_eq(CORE(1).ipc, 2, 1e-9);
	cr_assert(isnan(CORE(0).ipc));
}

Test(work_units, are_the_declared_tasks_where_there_are_any)
{
	script_task_depends(a, 1, 8, 7);
	read_counters(b, 10, 100);
	read_counters(b, 30, 350);
	script_task(b, 10, 30, 7, "first");
	script_task(b, 40, 90, 8, "second");
	script_sleep(b, 45, 50, NULL);
	script_task(b, 60, 70, 9, "nested");
	script_event(a, 99, EVENT_TASK_END);
	cut();

	assert_unit(3, "first 10-30 20@1 #250");
	assert_unit(4, "second 40-90 35@1 declared:3");
	assert_unit(5, "nested 60-70 10@1");
	assert_number(summary->tasks, 3);
	assert_number(CORE(1).work_ns, 5 + 20 + 35 + 10);
	assert_number(CORE(1).scheduling_ns, 10 + 10);
}

Test(work_units, belong_to_the_core_where_most_of_them_ran)
{
	script_event(b, 15, EVENT_SWITCH_OUT);
	b->cpu = 3;
	script_event(b, 20, EVENT_SWITCH_IN);
	cut();
	assert_unit(2, "b 5-100 90@3 create:1");
}

Test(work_units, have_no_core_without_switch_records)
{
	script_host(s)->has_switches = false;
	cut();
	assert_unit(1, "a 0-100 100@-1");
	assert_number(summary->cores->len, 1);
	assert_number(CORE(0).idle_ns, UNMEASURED);
}

Test(work_units, leave_out_an_ignored_thread)
{
	script_event(a, 50, EVENT_THREAD_IGNORE);
	cut();
	assert_number(summary->units, 1);
	assert_unit(2, "b 5-100 95@1");
}
