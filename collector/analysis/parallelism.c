#include "analysis/parallelism.h"

#include "base/numbers.h"

struct parallelism_meter {
	uint64_t from, slice_ns;
	GArray *slices;
	uint64_t state_ns[STATE_COUNT];
};

struct parallelism_meter *parallelism_meter_new(struct trace *trace,
						const struct timeline_filter *filter,
						unsigned slice_count)
{
	struct parallelism_meter *meter = g_new0(struct parallelism_meter, 1);
	uint64_t to;

	timeline_window(trace, filter, &meter->from, &to);
	meter->slice_ns = excess(to - meter->from, 1) / MAX(slice_count, 1) + 1;
	meter->slices = g_array_new(false, false, sizeof(struct parallelism_slice));
	for (struct parallelism_slice slice = {.end = meter->from}; slice.end < to;) {
		slice.begin = slice.end;
		slice.end += MIN(meter->slice_ns, to - slice.begin);
		slice.recorded_ns = slice.end - slice.begin;
		g_array_append_val(meter->slices, slice);
	}
	return meter;
}

static void on_span(void *context, const struct span *span)
{
	struct parallelism_meter *meter = context;
	meter->state_ns[span->state] += span->end - span->begin;
	for (uint64_t i = excess(span->begin, meter->from) / meter->slice_ns;
	     i < meter->slices->len; i++) {
		struct parallelism_slice *slice =
			&g_array_index(meter->slices, struct parallelism_slice, i);
		uint64_t ns = overlap_of(span->begin, span->end, slice->begin, slice->end);
		slice->state_ns[span->state] += ns;
		if (span->end <= slice->end)
			break;
	}
}

static void on_gap(void *context, uint64_t begin, uint64_t end)
{
	const GArray *slices = ((struct parallelism_meter *)context)->slices;

	for (guint i = 0; i < slices->len; i++) {
		struct parallelism_slice *slice =
			&g_array_index(slices, struct parallelism_slice, i);
		slice->recorded_ns -= overlap_of(begin, end, slice->begin, slice->end);
	}
}

struct timeline_observer parallelism_meter_observer(struct parallelism_meter *meter)
{
	return (struct timeline_observer){.context = meter, .span = on_span, .gap = on_gap};
}

struct parallelism *parallelism_meter_finish(struct parallelism_meter *meter,
					     const struct timeline_totals *totals)
{
	struct parallelism *parallelism = g_new(struct parallelism, 1);
	double recorded = (double)MAX(totals->recorded_ns, 1);
	uint64_t running = meter->state_ns[STATE_RUNNING];

	*parallelism = (struct parallelism){
		.average = (double)running / recorded,
		.average_runnable = (double)(running + meter->state_ns[STATE_PREEMPTED]) / recorded,
		.slices = meter->slices,
	};
	g_free(meter);
	return parallelism;
}

void parallelism_free(struct parallelism *parallelism)
{
	if (!parallelism)
		return;
	g_array_unref(parallelism->slices);
	g_free(parallelism);
}
