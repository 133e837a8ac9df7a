#include "record/settings/counter_set.h"

#include "base/numbers.h"
#include "record/host/machine.h"
#include "record/settings/counter_list.h"
#include "trace/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"

enum {
	PMU_TYPE_SHIFT = 32, /* where a generic event's config names a hybrid CPU's PMU */
	NOT_ASKED = -1,
};

/* One kind of core of a hybrid CPU. */
struct core_type {
	char name[64];
	uint32_t pmu;
	bool needs_own_codes; /* Arm before Linux 6.6: a generic event cannot name its PMU */
};

struct resolver {
	struct counter_plan *plan;
	struct run *run;
	uint32_t value_count; /* in a reading, so far */
	int user_error, kernel_error;
	GArray *core_types; /* empty unless the CPU is hybrid */
};

/* A group while it is being tried. */
struct trial {
	const struct core_type *core_type; /* or NULL */
	unsigned size;
	struct counter_event events[COUNTER_MAX_EVENTS];
	unsigned counters[COUNTER_MAX_EVENTS]; /* positions in run->counters */
	int fds[COUNTER_MAX_EVENTS];
	bool opened; /* software alone is not: it always works, and opening it patches the kernel */
};

bool counter_set_check(const char *list, GError **error)
{
	g_autoptr(GArray) counters = counter_list_parse(list, error);
	return counters != NULL;
}

static int by_pmu(const void *a, const void *b)
{
	const struct core_type *first = a, *second = b;
	return compare_numbers(first->pmu, second->pmu);
}

/* A core's PMU lists its `cpus`; the others have a `cpumask` or nothing. */
static GArray *find_core_types(void)
{
	GArray *types = g_array_new(false, false, sizeof(struct core_type));
	g_autoptr(GDir) folder = g_dir_open(PMU_FOLDER, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *cpus = machine_read(PMU_FOLDER "/%s/cpus", name);
		g_autofree char *pmu =
			cpus && *cpus ? machine_read(PMU_FOLDER "/%s/type", name) : NULL;
		if (pmu) {
			struct core_type type = {.pmu = (uint32_t)strtoul(pmu, NULL, 10)};
			g_strlcpy(type.name, name, sizeof(type.name));
			g_array_append_val(types, type);
		}
	}
	g_array_sort(types, by_pmu);
	return g_array_set_size(types, types->len > 1 ? types->len : 0);
}

static bool is_software(const struct counter_name *counter, uint64_t config)
{
	return !counter->elsewhere && counter->type == PERF_TYPE_SOFTWARE &&
	       counter->config == config;
}

static bool is_generic_hardware(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static bool needs_core_type(const struct counter_name *counter)
{
	return !counter->elsewhere && (is_generic_hardware(counter->type) ||
				       (counter->type == PERF_TYPE_RAW && !counter->native));
}

static bool uses_hardware(uint32_t type)
{
	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT;
}

static int open_event(const struct counter_event *event, int leader)
{
	struct perf_event_attr attr = counter_event_attr(event);
	attr.disabled = leader < 0;
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

struct reading {
	uint64_t count, enabled_ns, running_ns, values[COUNTER_MAX_EVENTS];
};

/* Starts the group, retires some thousand instructions in user mode, and reads it. */
static struct reading work_and_read(int leader)
{
	struct reading reading = {0};
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	for (volatile int i = 0; i < 2000; i = i + 1)
		continue;
	return read(leader, &reading, sizeof(reading)) > 0 ? reading : (struct reading){0};
}

#define CACHE_READS(cache, result)                                                                 \
	(PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16)

/* Gives a generic event the code that the core's PMU lists for it, if there is one. */
static bool use_own_code(struct counter_event *event, const struct core_type *type)
{
	static const struct {
		uint32_t type, config;
		const char *name;
	} arm_events[] = {
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cpu_cycles"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "inst_retired"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES, "l1d_cache"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, "l1d_cache_refill"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "br_retired"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, "br_mis_pred"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BUS_CYCLES, "bus_cycles"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, "stall_frontend"},
		{PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, "stall_backend"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(L1D, ACCESS), "l1d_cache"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(L1D, MISS), "l1d_cache_refill"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(LL, ACCESS), "ll_cache_rd"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(LL, MISS), "ll_cache_miss_rd"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(DTLB, ACCESS), "l1d_tlb"},
		{PERF_TYPE_HW_CACHE, CACHE_READS(DTLB, MISS), "l1d_tlb_refill"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(arm_events); i++) {
		if (arm_events[i].type != event->type || arm_events[i].config != event->config)
			continue;
		g_autofree char *code =
			machine_read(PMU_FOLDER "/%s/events/%s", type->name, arm_events[i].name);
		if (!code || !g_str_has_prefix(code, "event="))
			return false;
		event->type = type->pmu;
		event->config = g_ascii_strtoull(code + strlen("event="), NULL, 0);
		return true;
	}
	return false;
}

static struct counter_event for_core_type(struct counter_event event, const struct core_type *type)
{
	if (type && type->needs_own_codes && use_own_code(&event, type))
		return event;
	if (type && is_generic_hardware(event.type))
		event.config |= (uint64_t)type->pmu << PMU_TYPE_SHIFT;
	else if (type && event.type == PERF_TYPE_RAW)
		event.type = type->pmu;
	return event;
}

enum pmu_state {
	PMU_ABSENT,
	PMU_SILENT,
	PMU_COUNTS,
};

/* A rare event may rightly read 0, so the PMU is judged by those that cannot. */
static enum pmu_state try_pmu(const struct core_type *type)
{
	static const uint64_t sure_events[] = {PERF_COUNT_HW_INSTRUCTIONS,
					       PERF_COUNT_HW_CPU_CYCLES};
	enum pmu_state state = PMU_ABSENT;
	for (size_t i = 0; i < G_N_ELEMENTS(sure_events) && state != PMU_COUNTS; i++) {
		struct counter_event event = {.type = PERF_TYPE_HARDWARE,
					      .config = sure_events[i],
					      .exclude_kernel = true};
		event = for_core_type(event, type);
		int fd = open_event(&event, -1);
		if (fd < 0)
			continue;
		struct reading reading = work_and_read(fd);
		state = reading.running_ns && !reading.values[0] ? PMU_SILENT : PMU_COUNTS;
		close(fd);
	}
	return state;
}

static char *explain_absence(const struct trial *trial)
{
	if (try_pmu(trial->core_type) == PMU_ABSENT)
		return g_strdup(
			"this machine has no hardware counters; a virtual machine needs its "
			"host to pass the PMU through");
	return g_strdup("this processor does not have it, or cannot count it for one thread; "
			"`weft list` shows those that work");
}

static char *explain_refusal(const struct trial *trial, const struct counter_event *event,
			     int cause)
{
	if (cause == EACCES || cause == EPERM || cause == EMFILE)
		return machine_explain_perf_error(cause);
	int alone = trial->size ? open_event(event, -1) : -1;
	if (alone < 0)
		return explain_absence(trial);
	close(alone);
	return g_strdup(
		"the processor cannot count it together with the rest of its group; take it "
		"out of the braces");
}

static bool may_count_kernel(struct resolver *resolver)
{
	if (resolver->kernel_error == NOT_ASKED)
		resolver->kernel_error = machine_perf_error(true);
	return resolver->kernel_error == 0;
}

/* Returns why it cannot join the trial, or NULL once it has. */
static char *try_event(struct resolver *resolver, struct trial *trial,
		       const struct counter_name *counter, struct run_counter *result)
{
	/* The clocks count the thread's time in the kernel whatever they are told. */
	bool is_clock = is_software(counter, PERF_COUNT_SW_TASK_CLOCK) ||
			is_software(counter, PERF_COUNT_SW_CPU_CLOCK);
	/* Without the kernel, these would open and then read 0 for ever. */
	bool in_kernel = counter->type == PERF_TYPE_TRACEPOINT ||
			 (counter->type == PERF_TYPE_SOFTWARE &&
			  counter->config > PERF_COUNT_SW_EMULATION_FAULTS);
	bool needs_kernel = !is_clock && (counter->kernel || in_kernel);
	if (needs_kernel && !may_count_kernel(resolver))
		return g_strdup("counting in the kernel needs root, or "
				"`sudo sysctl kernel.perf_event_paranoid=1`");
	if (resolver->plan->event_count + trial->size == COUNTER_MAX_EVENTS)
		return g_strdup_printf("at most %d counters are opened, and on a hybrid CPU each "
				       "kind of core needs its own",
				       COUNTER_MAX_EVENTS);

	/* In the kernel, the processor also counts the interrupts that take weft's own samples. */
	bool of_processor = counter->type == PERF_TYPE_HARDWARE ||
			    counter->type == PERF_TYPE_HW_CACHE || counter->type == PERF_TYPE_RAW ||
			    (counter->native && counter->type != PERF_TYPE_SOFTWARE);
	struct counter_event event = {
		.type = counter->type,
		.config = counter->config,
		.config1 = counter->config1,
		.config2 = counter->config2,
		.exclude_user = needs_kernel && counter->kernel && !counter->user,
		.exclude_kernel = !needs_kernel && (is_clock || of_processor || counter->user ||
						    !may_count_kernel(resolver)),
	};
	event = for_core_type(event, trial->core_type);
	if (trial->opened) {
		trial->fds[trial->size] = open_event(&event, trial->size ? trial->fds[0] : -1);
		if (trial->fds[trial->size] < 0)
			return explain_refusal(trial, &event, errno);
	}
	result->source = COUNTER_READ;
	result->user_only = event.exclude_kernel && !is_clock;
	trial->events[trial->size] = event;
	trial->counters[trial->size++] = resolver->run->counters->len;
	return NULL;
}

static void add_counter(struct resolver *resolver, struct trial *trial,
			const struct counter_name *counter)
{
	bool switches = is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES);
	bool from_records = switches || is_software(counter, PERF_COUNT_SW_CPU_MIGRATIONS);
	struct run_counter result = {
		.name = trial->core_type && needs_core_type(counter)
				? g_strdup_printf("%s/%s/", trial->core_type->name, counter->name)
				: g_strdup(counter->name),
	};

	if (resolver->user_error)
		result.reason = machine_explain_perf_error(resolver->user_error);
	else if (counter->elsewhere)
		result.reason = explain_absence(trial);
	else if (from_records && !(resolver->run->groups & GROUP_BIT(GROUP_SWITCH)))
		result.reason =
			g_strdup("it is counted from the `switch` event group, which is off");
	else if (from_records)
		result.source = switches ? COUNTER_SWITCHES : COUNTER_MIGRATIONS;
	else
		result.reason = try_event(resolver, trial, counter, &result);
	g_array_append_val(resolver->run->counters, result);
}

static bool never_rests(const struct counter_event *event)
{
	uint32_t id = (uint32_t)event->config;
	return event->type == PERF_TYPE_HARDWARE && !event->exclude_user &&
	       (id == PERF_COUNT_HW_CPU_CYCLES || id == PERF_COUNT_HW_INSTRUCTIONS);
}

/* Why an event of the trial, which has been read and closed, is of no use; or NULL. */
static const char *judge(const struct trial *trial, unsigned i, const struct reading *reading,
			 bool hybrid)
{
	const struct counter_event *event = &trial->events[i];
	if (!uses_hardware(event->type) || reading->values[i])
		return NULL;
	/* On a hybrid CPU this thread may well be on the other kind of core. */
	if (!reading->running_ns)
		return hybrid ? NULL
			      : "its group never got the hardware; make the group smaller, or free "
				"a "
				"counter with `sudo sysctl kernel.nmi_watchdog=0`";
	if (never_rests(event) || try_pmu(trial->core_type) == PMU_SILENT)
		return "it opens but counts nothing, as in a virtual machine that only pretends to "
		       "have a PMU";
	return NULL;
}

static void finish_trial(struct resolver *resolver, const struct trial *trial)
{
	struct counter_plan *plan = resolver->plan;
	struct reading reading = {0};
	bool hybrid = false;
	uint8_t size = 0;

	if (trial->opened && trial->size)
		reading = work_and_read(trial->fds[0]);
	for (unsigned i = 0; trial->opened && i < trial->size; i++) {
		close(trial->fds[i]);
		hybrid |= resolver->core_types->len && uses_hardware(trial->events[i].type);
	}
	for (unsigned i = 0; i < trial->size; i++) {
		struct run_counter *counter = &g_array_index(
			resolver->run->counters, struct run_counter, trial->counters[i]);
		counter->reason = g_strdup(judge(trial, i, &reading, hybrid));
		if (counter->reason) {
			counter->source = COUNTER_UNAVAILABLE;
			continue;
		}
		counter->one_core_type = hybrid;
		counter->times_index = resolver->value_count;
		counter->value_index = resolver->value_count + COUNTER_GROUP_TIMES + size;
		plan->events[plan->event_count + size++] = trial->events[i];
	}
	if (size) {
		plan->events[plan->event_count].group_size = size;
		plan->event_count += size;
		resolver->value_count += COUNTER_GROUP_TIMES + size;
	}
}

/* On a hybrid CPU, the members that need a core type make a group for each, apart from the rest. */
static void resolve_group(struct resolver *resolver, GArray *counters, unsigned group,
			  const struct core_type *core_type)
{
	const struct counter_name *members[COUNTER_MAX_EVENTS];
	struct trial trial = {.core_type = core_type};
	unsigned count = 0;

	for (unsigned i = 0; i < counters->len; i++) {
		const struct listed_counter *listed =
			&g_array_index(counters, struct listed_counter, i);
		const struct counter_name *counter = &listed->counter;
		bool split = resolver->core_types->len && needs_core_type(counter);
		if (listed->group != group || split != (core_type != NULL))
			continue;
		members[count++] = counter;
		trial.opened |= counter->type != PERF_TYPE_SOFTWARE ||
				counter->config > PERF_COUNT_SW_EMULATION_FAULTS;
	}
	for (unsigned i = 0; i < count; i++) {
		if (resolver->run->counters->len < TRACE_MAX_COUNTERS)
			add_counter(resolver, &trial, members[i]);
		else
			run_warn(resolver->run,
				 "A trace holds %d counters, and on this hybrid CPU the list makes "
				 "more. The last are left out.",
				 TRACE_MAX_COUNTERS);
	}
	finish_trial(resolver, &trial);
}

void counter_set_resolve(const char *list, struct counter_plan *plan, struct run *run)
{
	g_autoptr(GArray) counters = counter_list_parse(list, NULL);
	*plan = (struct counter_plan){0};
	if (!counters || !counters->len)
		return;

	g_autoptr(GArray) core_types = find_core_types();
	plan->is_hybrid = core_types->len > 0;
	for (unsigned i = 0; i < core_types->len; i++) {
		struct core_type *type = &g_array_index(core_types, struct core_type, i);
		type->needs_own_codes = try_pmu(type) == PMU_ABSENT;
	}
	struct resolver resolver = {
		.plan = plan,
		.run = run,
		.user_error = machine_perf_error(false),
		.kernel_error = NOT_ASKED,
		.core_types = core_types,
	};
	g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
	for (unsigned i = 0; i < counters->len; i++) {
		unsigned group = g_array_index(counters, struct listed_counter, i).group;
		if (!g_hash_table_add(groups, GUINT_TO_POINTER(group)))
			continue;
		resolve_group(&resolver, counters, group, NULL);
		for (unsigned j = 0; j < core_types->len; j++)
			resolve_group(&resolver, counters, group,
				      &g_array_index(core_types, struct core_type, j));
	}
}

void counter_set_prefer_usage(const char *list, struct counter_plan *plan, struct run *run)
{
	if (g_ascii_strcasecmp(list, "default") != 0 || plan->event_count != 2 ||
	    plan->events[0].group_size != 2 || plan->events[0].type != PERF_TYPE_SOFTWARE)
		return;
	*plan = (struct counter_plan){.reads_usage = true};
	for (guint i = 0; i < run->counters->len; i++)
		run_counter(run, i)->user_only = false;
}
