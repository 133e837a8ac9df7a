/* The merge of queues by time. */

#include "record/transport/merge.h"
#include "support/assertions.h"

static GString *taken;
static struct sink sink;
static struct source sources[3];

static void note(struct source *source, const struct record *record)
{
	(void)record;
	g_string_append_printf(taken, "%c%lu ", (int)('a' + (source - sources)),
			       (unsigned long)(sink.time + 500000) / 1000000);
}

static void set_up(void)
{
	taken = g_string_new("");
	sink.run = run_new();
	for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
		sources[i].take = note;
}

static void add(char source, unsigned ms)
{
	queue_add(&sources[source - 'a'].queue,
		  (struct record){.kind = RECORD_MARK, .time = MILLISECONDS(ms)}, 0);
}

static const char *merge_until(unsigned ms)
{
	struct source *all[] = {&sources[0], &sources[1], &sources[2]};
	g_string_truncate(taken, 0);
	merge_sources(&sink, NULL, all, G_N_ELEMENTS(all), MILLISECONDS(ms), (struct courtesy){0});
	return taken->str;
}

TestSuite(merge, .init = set_up);

Test(merge, goes_by_time_up_to_the_limit)
{
	add('a', 1), add('a', 5), add('a', 9), add('b', 2), add('b', 3), add('c', 4);
	cr_assert_str_eq(merge_until(8), "a1 b2 b3 c4 a5 ");
	assert_number(sink.time, MILLISECONDS(8));
	cr_assert_str_eq(merge_until(20), "a9 ");
}

Test(merge, waits_for_a_thread_that_has_stamped_but_not_committed)
{
	add('a', 5), add('b', 2), add('b', 20);
	sources[0].expecting = true;
	cr_assert_str_eq(merge_until(30), "b2 a5 ");
	cr_assert_str_eq(merge_until(40), "");

	add('a', 10);
	sources[0].expecting = false;
	cr_assert_str_eq(merge_until(50), "a10 b20 ");
	assert_number(sink.run->late_events, 0);
}

Test(merge, a_late_record_is_stamped_later_and_counted)
{
	merge_until(10);
	add('a', 5);
	cr_assert_str_eq(merge_until(20), "a10 ");
	assert_number(sink.run->late_events, 1);
}

static uint64_t noted_time;

static void note_time(G_GNUC_UNUSED struct source *source,
		      G_GNUC_UNUSED const struct record *record)
{
	noted_time = sink.time;
}

static uint64_t merged_time(enum record_kind kind, enum call call, uint64_t ticks)
{
	const struct recording_clock one_tick_a_ns = {.scale = INT64_C(1) << 32};
	struct source *source = sources;

	source->in_ticks = true;
	source->take = note_time;
	queue_add(&source->queue, (struct record){.kind = kind, .call = call, .time = ticks}, 0);
	merge_sources(&sink, &one_tick_a_ns, &source, 1, ticks, (struct courtesy){0});
	return noted_time;
}

Test(merge, locks_and_regions_keep_every_nanosecond_and_system_calls_do_not)
{
	assert_number(merged_time(RECORD_ACQUIRE, CALL_pthread_mutex_lock, 1001), 1001);
	assert_number(merged_time(RECORD_WAIT_BEGIN, CALL_pthread_cond_wait, 1033), 1033);
	assert_number(merged_time(RECORD_REGION_BEGIN, CALL_none, 1100), 1100);
	assert_number(merged_time(RECORD_WAIT_BEGIN, CALL_poll, 1400), 1100 + 2 * 128);
}
