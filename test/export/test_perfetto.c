#include "export/scenario.h"
#include "perfetto.pb-c.h"
#include "support/script.h"

#include <inttypes.h>

struct reading {
	GHashTable *names, *tracks; /* by number */
	GString *text;
};

static void read_track(struct reading *reading, const Perfetto__Track *track)
{
	const char *name = track->thread    ? track->thread->thread_name
			   : track->process ? "process"
					    : track->name;
	const char *parent = g_hash_table_lookup(reading->tracks, (void *)track->parent_uuid);
	g_hash_table_insert(reading->tracks, (void *)track->uuid,
			    parent ? g_strjoin("/", parent, name, NULL) : g_strdup(name));
}

static void read_event(struct reading *reading, uint64_t time, const Perfetto__TrackEvent *event)
{
	const char *track = g_hash_table_lookup(reading->tracks, (void *)event->track_uuid);
	cr_assert_not_null(track, "an event came before its track");
	g_string_append_printf(
		reading->text, "%s %" PRIu64 " %s", track, time,
		(const char *[]){"", "begin", "end", "instant", "count"}[event->type]);
	if (event->has_name_iid)
		g_string_append_printf(
			reading->text, " %s",
			(char *)g_hash_table_lookup(reading->names, (void *)event->name_iid));
	if (event->has_counter_value)
		g_string_append_printf(reading->text, " %" PRId64, event->counter_value);
	if (event->has_callstack_iid)
		g_string_append(reading->text, " +stack");
	if (event->n_flow_ids)
		g_string_append_printf(reading->text, " from %" PRIu64, event->flow_ids[0]);
	if (event->n_terminating_flow_ids)
		g_string_append_printf(reading->text, " to %" PRIu64,
				       event->terminating_flow_ids[0]);
	g_string_append_c(reading->text, '\n');
}

static void read_switch(struct reading *reading, const Perfetto__FtraceBundle *bundle)
{
	const Perfetto__SchedSwitch *change = bundle->event[0]->sched_switch;
	if (change)
		g_string_append_printf(reading->text, "cpu%u %" PRIu64 " %s(%" PRId64 ") > %s\n",
				       bundle->cpu, bundle->event[0]->timestamp, change->prev_comm,
				       change->prev_state, change->next_comm);
}

/* A line for each event, of those that match `pattern`. */
static char *events(const char *options, const char *pattern)
{
	shell_ok("$WEFT export t.weft --format perfetto %s -o t.pftrace", options);
	g_autofree char *bytes = NULL;
	gsize size;
	cr_assert(g_file_get_contents("t.pftrace", &bytes, &size, NULL));
	Perfetto__Trace *trace = perfetto__trace__unpack(NULL, size, (uint8_t *)bytes);
	cr_assert_not_null(trace);

	struct reading reading = {g_hash_table_new(NULL, NULL),
				  g_hash_table_new_full(NULL, NULL, NULL, g_free),
				  g_string_new(NULL)};
	for (size_t i = 0; i < trace->n_packet; i++) {
		const Perfetto__Packet *packet = trace->packet[i];
		cr_assert_eq(packet->sequence_flags, i == 0 ? 1 : 2);
		if (packet->interned_data && packet->interned_data->n_event_names)
			g_hash_table_insert(reading.names,
					    (void *)packet->interned_data->event_names[0]->iid,
					    packet->interned_data->event_names[0]->text);
		if (packet->track_descriptor)
			read_track(&reading, packet->track_descriptor);
		if (packet->track_event)
			read_event(&reading, packet->timestamp, packet->track_event);
		if (packet->ftrace_events)
			read_switch(&reading, packet->ftrace_events);
	}
	cr_assert(g_file_set_contents("events", reading.text->str, -1, NULL));
	g_string_free(reading.text, TRUE);
	g_hash_table_unref(reading.names);
	g_hash_table_unref(reading.tracks);
	perfetto__trace__free_unpacked(trace, NULL);
	return shell("grep -E '%s' events", pattern).out;
}

Test(perfetto, threads_have_waits_regions_and_flows, .init = write_contended_run)
{
	cr_expect_str_eq(events("", "^worker "),
			 "worker 200 begin pthread_mutex_lock cache_lock +stack\n"
			 "worker 520 end\n"
			 "worker 520 instant woken to 1\n"
			 "worker 700 begin nanosleep +stack\n"
			 "worker 800 end\n");
	cr_expect_str_eq(events("", "^main(/holds)? "), "main 100 begin refresh\n"
							"main 500 end\n"
							"main/holds 100 begin cache_lock +stack\n"
							"main/holds 500 end\n"
							"main 500 instant wake +stack from 1\n"
							"main 600 instant flush\n");
}

Test(perfetto, counters_rise_to_their_totals, .init = write_contended_run)
{
	cr_expect_str_eq(events("--thread main", "count"), "main/page-faults 0 count 0\n"
							   "main/page-faults 100 count 10\n"
							   "main/page-faults 500 count 50\n"
							   "process/depth 610 count 17\n"
							   "main/page-faults 1000 count 70\n");
}

Test(perfetto, a_core_is_handed_over_in_order)
{
	struct script *s = script_new();
	script_host(s)->cpu_count = 1;
	struct actor *a = script_thread(s, 0, "a", NULL);
	script_preempted(a, 10, 20);
	struct actor *b = script_thread(s, 10, "b", a);
	script_blocked(b, 20, SCRIPT_NEVER);
	script_exit(a, 30);
	script_write(s, 40, "t.weft");
	cr_expect_str_eq(events("", "^cpu"), "cpu0 0 swapper(0) > a\n"
					     "cpu0 10 a(0) > swapper\n"
					     "cpu0 10 swapper(0) > b\n"
					     "cpu0 20 b(1) > swapper\n"
					     "cpu0 20 swapper(0) > a\n"
					     "cpu0 30 a(16) > swapper\n");
}

Test(perfetto, slices_nest_or_take_another_track)
{
	struct script *s = script_new();
	struct actor *a = script_thread(s, 0, "a", NULL);
	script_named(a, 10, EVENT_REGION_BEGIN, "outer", 0);
	script_region(a, 10, 20, "inner");
	script_event(a, 20, EVENT_REGION_END);
	script_hold(a, 30, 50, "first", NULL);
	script_hold(a, 40, 60, "second", NULL);
	script_write(s, 100, "t.weft");
	cr_expect_str_eq(events("", "^a .*begin"), "a 10 begin outer\na 10 begin inner\n");

	need_program("protoc");
	cr_expect_str_eq(shell_ok("protoc --decode_raw <t.pftrace | grep -c '2: \"holds\"'"),
			 "2\n");
}

Test(perfetto, states_are_slices_without_switch_records)
{
	struct script *s = script_new();
	script_host(s)->has_switches = false;
	script_sleep(script_thread(s, 0, "a", NULL), 10, 30, NULL);
	script_write(s, 100, "t.weft");
	cr_expect_str_eq(events("", "^cpu|blocked"), "a/state (estimated) 10 begin blocked\n");
}

/* Without our schema, so that the numbers of the fields are checked too. */
Test(perfetto, protoc_reads_it, .init = write_contended_run)
{
	need_program("protoc");
	char *fields = shell_ok("$WEFT export t.weft --format perfetto | protoc --decode_raw | "
				"tr -s ' \\n' ' '");
	expect_contains(fields, "5: \"worker\" } } }");
	expect_contains(fields, "1 { 8: 520 10: 1 11 { 9: 2 11: ");
	expect_contains(fields, "47: 0x0000000000000001");
	cr_expect_str_eq(shell_ok("$WEFT export t.weft --format perfetto | protoc --decode_raw | "
				  "grep -c '^  66 {'"),
			 "8\n");
}

Test(perfetto, hostile_names_stay_text, .init = write_hostile_run)
{
	char *text = events("", "");
	expect_contains(text, "\\x1b[2J\\r\\nevil");
	cr_expect(g_utf8_validate(text, -1, NULL));
	cr_expect_null(strchr(text, '\x1b'));
}
