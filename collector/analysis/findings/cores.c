/* A run that has more work than it is given cores for. */
#include "analysis/findings/inquiry.h"

#include <math.h>

/* Twice as many threads as cores is a common and harmless way to keep them all busy. */
#define OVERSUBSCRIBED 2.5

static struct finding *add_shortage(struct inquiry *inquiry, enum finding_kind kind,
				    const char *subject, GString *text, double cores)
{
	const struct summary *summary = inquiry->summary;
	const struct thread_row *worst = summary->threads->pdata[0];
	for (guint i = 0; i < summary->threads->len; i++) {
		const struct thread_row *thread = summary->threads->pdata[i];
		if (thread->activity.state_ns[STATE_PREEMPTED] >
		    worst->activity.state_ns[STATE_PREEMPTED])
			worst = thread;
	}
	struct finding *finding =
		inquiry_add(inquiry, kind, subject, worst->entry_stack,
			    (struct instance){worst->start, worst->end, worst->index});
	double gain = inquiry_gain(inquiry, &(struct change){.cores = cores});
	if (gain >= LEAST_GAIN) {
		g_string_append_printf(text, " With %g core%s, the run would be ", cores,
				       cores == 1 ? "" : "s");
		say_gain(text, gain);
		g_string_append_c(text, '.');
		finding->predicted_speedup = gain;
		finding->whatif = g_strdup_printf("--cores %g", cores);
	}
	finding->text = g_string_free(text, false);
	finding->delay_ns = summary->activity.state_ns[STATE_PREEMPTED];
	return finding;
}

static bool find_quota(struct inquiry *inquiry)
{
	const struct run *run = trace_run(inquiry->model->trace);
	uint64_t length = trace_end_time(inquiry->model->trace);
	for (guint i = 0; i < run->hosts->len; i++) {
		const struct run_host *host = run_host(run, i);
		if (host->cpu_quota <= 0 || !host->throttled_ns || host->throttled_ns < length / 20)
			continue;
		GString *text = g_string_new(NULL);
		g_string_append_printf(text, "A CPU quota of %.3g core%s throttled this run for ",
				       host->cpu_quota, host->cpu_quota == 1 ? "" : "s");
		say_duration(text, host->throttled_ns);
		g_string_append(text, ", summed over its cores. Raise the container's or the "
				      "cgroup's limit (cpu.max).");
		double cores = inquiry->model->cores - host->cpu_quota + MAX(host->usable_cpus, 1);
		add_shortage(inquiry, FINDING_QUOTA, "CPU quota", text, MAX(round(cores), 1))
			->delay_ns = host->throttled_ns;
		return true;
	}
	return false;
}

void find_core_shortage(struct inquiry *inquiry)
{
	const struct summary *summary = inquiry->summary;
	if (!summary->threads || !summary->threads->len || find_quota(inquiry))
		return;
	/* Other programs preempt threads in the recording, but not in the replay. */
	double cores = inquiry->model->cores;
	const uint64_t *state_ns = summary->activity.state_ns;
	double runnable = MIN(inquiry->baseline.replay.runnable,
			      (double)(state_ns[STATE_RUNNING] + state_ns[STATE_PREEMPTED]) /
				      (double)MAX(summary->totals.recorded_ns, 1));
	if (runnable < OVERSUBSCRIBED * MAX(cores, 1))
		return;
	GString *text = g_string_new(NULL);
	g_string_append_printf(
		text,
		"The cores are oversubscribed: on average %.1f threads were ready to "
		"run on %g core%s, and they were preempted for ",
		runnable, cores, cores == 1 ? "" : "s");
	say_duration(text, state_ns[STATE_PREEMPTED]);
	g_string_append(text, " in all. Fewer threads would do the same work with fewer switches.");
	add_shortage(inquiry, FINDING_OVERSUBSCRIPTION, "cores", text, round(runnable));
}
