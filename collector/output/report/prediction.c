#include "output/report/prediction.h"

#include "base/text.h"
#include "output/report/caveats.h"
#include "output/report/json_values.h"

#include <math.h>
#include <stdio.h>

static GPtrArray *assumptions_of(const struct answer *answer)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	caveats_add_texts(answer->trace, answer->prediction->assumptions, texts);
	return texts;
}

static GPtrArray *warnings_of(const struct answer *answer)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);

	if (!trace_is_complete(answer->trace))
		g_ptr_array_add(texts, g_strdup("The trace is cut or damaged. The prediction is "
						"for what is left."));
	caveats_add_texts(answer->trace, answer->baseline->doubts, texts);
	caveats_add_texts(answer->trace, answer->prediction->doubts, texts);
	return texts;
}

static void print_list(const char *title, const GPtrArray *texts, const char *said)
{
	for (guint i = 0; i < texts->len; i++) {
		g_autofree char *text = text_printable(texts->pdata[i]);
		if (g_strcmp0(texts->pdata[i], said) == 0)
			continue;
		printf("%s  - %s\n", title, text);
		title = "";
	}
}

static void print_latency(const struct answer *answer, const char *name, double rank, double factor)
{
	if (!answer->served || factor == 0)
		return;
	uint64_t ns = histogram_percentile(&answer->served->lengths, rank);
	g_autofree char *before = format_duration(ns),
			*after = format_duration((uint64_t)((double)ns * factor));
	printf("  The %s of requests would be about %s instead of %s.\n", name, after, before);
}

static json_t *requests_of(const struct answer *answer)
{
	const struct prediction *prediction = answer->prediction;

	if (!answer->served)
		return json_null();
	double p50 = (double)histogram_percentile(&answer->served->lengths, 0.5),
	       p99 = (double)histogram_percentile(&answer->served->lengths, 0.99);
	bool is_known = prediction->p50_factor > 0 && !isnan(prediction->speedup);
	return json_pack(
		"[{so sI sI so so}]", "name", json_text(answer->served->name), "p50_ns",
		(json_int_t)p50, "p99_ns", (json_int_t)p99, "predicted_p50_ns",
		is_known ? json_integer((json_int_t)(p50 * prediction->p50_factor)) : json_null(),
		"predicted_p99_ns",
		is_known ? json_integer((json_int_t)(p99 * prediction->p99_factor)) : json_null());
}

static void print_gain(const struct answer *answer)
{
	const struct prediction *prediction = answer->prediction;
	double speedup = prediction->speedup;
	g_autofree char *before = format_duration((uint64_t)answer->baseline->wall_ns);
	g_autofree char *after = format_duration((uint64_t)(answer->baseline->wall_ns / speedup));

	if (answer->baseline->serves && answer->served)
		printf("  about %.2f× the throughput: %.0f requests a second instead of %.0f\n",
		       speedup, speedup * request_rate(answer->served),
		       request_rate(answer->served));
	else if (fabs(speedup - 1) < 0.01)
		printf("  %s: the run would still take about %s\n",
		       prediction->high < 1.1 ? "no gain" : "probably no gain", after);
	else if (caveats_have(prediction->assumptions, CAVEAT_DEADLINE))
		printf("  about %.2f× the work done, in the same %s\n", speedup, before);
	else
		printf("  about %.2f× %s: %s instead of %s\n", MAX(speedup, 1 / speedup),
		       speedup > 1 ? "faster" : "slower", after, before);
	printf("  The real speed-up should lie between %.2f× and %.2f×.\n", prediction->low,
	       prediction->high);
	print_latency(answer, "median", 0.5, prediction->p50_factor);
	print_latency(answer, "p99", 0.99, prediction->p99_factor);
}

void answer_print_text(const struct answer *answer)
{
	bool is_known = !isnan(answer->prediction->speedup);
	g_autofree char *change = text_printable(answer->change);
	g_autofree char *obstacle =
		is_known ? NULL : caveat_text(answer->trace, &answer->prediction->obstacle);
	g_autofree char *reason = is_known ? NULL : text_printable(obstacle);
	g_autoptr(GPtrArray) assumptions = assumptions_of(answer), warnings = warnings_of(answer);

	printf("If %s:\n", change);
	if (is_known)
		print_gain(answer);
	else
		printf("  cannot predict, because of this: %s\n", reason);
	print_list("This assumes:\n", assumptions, obstacle);
	print_list("Bear in mind:\n", warnings, obstacle);
}

void answer_print_json(const struct answer *answer)
{
	const struct prediction *prediction = answer->prediction;
	const struct baseline *baseline = answer->baseline;
	bool is_known = !isnan(prediction->speedup);
	g_autofree char *obstacle =
		is_known ? NULL : caveat_text(answer->trace, &prediction->obstacle);
	g_autoptr(GPtrArray) assumptions = assumptions_of(answer), warnings = warnings_of(answer);
	json_t *all = json_pack(
		"{so so so so so so sI sI so sf sf sb}", "predicted_speedup",
		json_figure(prediction->speedup), "speedup_range",
		is_known ? json_pack("[oo]", json_figure(prediction->low),
				     json_figure(prediction->high))
			 : json_null(),
		"obstacle", json_text(obstacle), "assumptions", json_texts(assumptions), "warnings",
		json_texts(warnings), "change", json_text(answer->change), "wall_ns",
		(json_int_t)baseline->wall_ns, "replayed_wall_ns",
		(json_int_t)baseline->simulated_ns, "predicted_wall_ns",
		is_known ? json_integer((json_int_t)(baseline->wall_ns / prediction->speedup))
			 : json_null(),
		"recorded_cores", baseline->cores, "cores", answer->cores, "complete",
		trace_is_complete(answer->trace));

	json_object_set_new(all, "requests", requests_of(answer));
	json_dumpf(all, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
	putchar('\n');
	json_decref(all);
}
