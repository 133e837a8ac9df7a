#include "record/host/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#define CGROUP_FOLDER "/sys/fs/cgroup"

char *machine_read(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	char *text;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

/* The number after `key` in `text`, or 0. It takes over `text`, which may be NULL. */
static int64_t number_after(char *text, const char *key)
{
	const char *found = text ? strstr(text, key) : NULL;
	int64_t number = found ? g_ascii_strtoll(found + strlen(key), NULL, 10) : 0;
	g_free(text);
	return number;
}

bool machine_has_capability(unsigned capability)
{
	g_autofree char *status = machine_read("/proc/self/status");
	const char *line = status ? strstr(status, "\nCapEff:") : NULL;
	return line && g_ascii_strtoull(line + strlen("\nCapEff:"), NULL, 16) >> capability & 1;
}

GArray *machine_threads_of(pid_t pid)
{
	GArray *tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	g_array_append_val(tids, pid);
	for (const char *name; entries && (name = g_dir_read_name(entries));) {
		pid_t tid = (pid_t)g_ascii_strtoll(name, NULL, 10);
		if (tid != pid)
			g_array_append_val(tids, tid);
	}
	return tids;
}

int machine_perf_error(bool kernel_too)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.disabled = true,
		.exclude_kernel = !kernel_too,
		.exclude_hv = !kernel_too,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

/* The kernel's own check says EACCES; a filter says what its author chose, usually EPERM. */
static char *explain_denial(int error_number)
{
	g_autofree char *paranoid = machine_read("/proc/sys/kernel/perf_event_paranoid");
	long level = paranoid ? strtol(paranoid, NULL, 10) : 0;
	bool filtered = number_after(machine_read("/proc/self/status"), "\nSeccomp:") != 0;

	if (level > 2 && (error_number == EACCES || !filtered))
		return g_strdup_printf(
			"perf_event_open is denied because kernel.perf_event_paranoid "
			"is %ld; run `sudo sysctl kernel.perf_event_paranoid=2`",
			level);
	if (filtered)
		return g_strdup("perf_event_open is denied by a seccomp filter; start a container "
				"with `--cap-add PERFMON`, or give a service "
				"`SystemCallFilter=perf_event_open`");
	if (!paranoid && error_number == ENOSYS)
		return g_strdup("this kernel has no perf_event_open; it needs CONFIG_PERF_EVENTS");
	return g_strdup_printf("perf_event_open is denied (%s) although kernel.perf_event_paranoid "
			       "allows it; look for a sandbox or an SELinux or AppArmor rule",
			       g_strerror(error_number));
}

char *machine_explain_perf_error(int error_number)
{
	switch (error_number) {
	case EACCES:
	case EPERM:
	case ENOSYS:
		return explain_denial(error_number);
	case EMFILE:
	case ENFILE:
		return g_strdup("perf_event_open ran out of file descriptors; raise `ulimit -n`");
	case EINVAL:
	case E2BIG:
		return g_strdup("perf_event_open does not understand the request; a newer kernel "
				"is needed");
	default:
		return g_strdup_printf("perf_event_open failed: %s", g_strerror(error_number));
	}
}

/* The folder of the control group that has the process's `cpu` controller, or NULL. */
static char *find_cgroup(pid_t pid, bool *unified)
{
	g_autofree char *text =
		pid ? machine_read("/proc/%d/cgroup", pid) : machine_read("/proc/self/cgroup");
	g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
	char *folder = NULL;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
		if (g_strv_length(fields) < 3)
			continue;
		g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
		bool has_cpu = g_strv_contains((const char *const *)controllers, "cpu");
		if (has_cpu || (!controllers[0] && !folder)) {
			*unified = !has_cpu;
			g_free(folder);
			folder = g_strconcat(CGROUP_FOLDER, has_cpu ? "/cpu" : "",
					     strcmp(fields[2], "/") != 0 ? fields[2] : "", NULL);
		}
	}
	return folder;
}

struct quota {
	double cores; /* 0: none */
	uint64_t throttled_ns;
};

static double read_quota(const char *folder, bool unified)
{
	/* "max" and -1 both say that there is none. */
	int64_t allowed = number_after(
		machine_read("%s/%s", folder, unified ? "cpu.max" : "cpu.cfs_quota_us"), "");
	if (allowed <= 0)
		return 0;
	int64_t period = unified ? number_after(machine_read("%s/cpu.max", folder), " ")
				 : number_after(machine_read("%s/cpu.cfs_period_us", folder), "");
	return period > 0 ? (double)allowed / (double)period : 0;
}

/*
 * The tightest quota from the process's group up to the root. A container that is told its group's
 * full path has that group mounted as the root, so the walk finds it too.
 */
static struct quota find_quota(pid_t pid)
{
	bool unified = false;
	g_autofree char *folder = find_cgroup(pid, &unified);
	struct quota quota = {0};

	for (; folder && g_str_has_prefix(folder, CGROUP_FOLDER); *strrchr(folder, '/') = '\0') {
		double cores = read_quota(folder, unified);
		if (cores == 0 || (quota.cores > 0 && cores >= quota.cores))
			continue;
		int64_t throttled =
			number_after(machine_read("%s/cpu.stat", folder),
				     unified ? "\nthrottled_usec " : "\nthrottled_time ");
		quota = (struct quota){cores, (uint64_t)throttled * (unified ? 1000 : 1)};
	}
	return quota;
}

uint64_t machine_throttled_ns(void)
{
	return find_quota(0).throttled_ns;
}

/* One more than the last number in a list such as "0-3,8-11". */
static uint32_t count_cpus(void)
{
	g_autofree char *list = machine_read("/sys/devices/system/cpu/present");
	if (!list)
		return (uint32_t)sysconf(_SC_NPROCESSORS_CONF);
	const char *last = strrchr(g_strdelimit(list, "-", ','), ',');
	return (uint32_t)strtoul(last ? last + 1 : list, NULL, 10) + 1;
}

void machine_describe(pid_t pid, struct run_host *host)
{
	cpu_set_t mask[MOST_CPUS / CPU_SETSIZE];

	host->name = g_utf8_make_valid(g_get_host_name(), -1);
	host->cpu_count = host->usable_cpus = count_cpus();
	host->cpu_quota = find_quota(pid).cores;
	if (sched_getaffinity(pid, sizeof(mask), mask) != 0 &&
	    sched_getaffinity(0, sizeof(mask), mask) != 0)
		return;
	host->usable_cpus = (uint32_t)CPU_COUNT_S(sizeof(mask), mask);
	/* A container can be shown a made-up /sys, while it runs on the host's core numbers. */
	for (uint32_t cpu = host->cpu_count; cpu < MOST_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(mask), mask))
			host->cpu_count = cpu + 1;
}

bool machine_linux_is_at_least(const char *release)
{
	struct utsname system;
	uname(&system);
	return strverscmp(system.release, release) >= 0;
}

void machine_warn_of_old_kernel(struct run *run)
{
	if (!machine_linux_is_at_least("4.17"))
		run_warn(run, "Linux before 4.17 does not mark preemptions, so the split between "
			      "preempted and blocked time is an estimate.");
}

uint64_t machine_busy_ns(void)
{
	enum {
		IDLE = 3,
		IO_WAIT = 4,
		STEAL = 7
	};
	g_autofree char *stat = machine_read("/proc/stat");
	uint64_t ticks = 0;
	cpu_set_t usable;

	if (sched_getaffinity(0, sizeof usable, &usable) != 0)
		return 0;
	for (char *at = stat; at && (at = strstr(at, "\ncpu"));) {
		uint64_t cpu = g_ascii_strtoull(at + strlen("\ncpu"), &at, 10);
		for (int field = 0; field < STEAL; field++) {
			uint64_t value = g_ascii_strtoull(at, &at, 10);
			ticks += field != IDLE && field != IO_WAIT && CPU_ISSET(cpu, &usable)
					 ? value
					 : 0;
		}
	}
	return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}

unsigned machine_runnable_threads(void)
{
	g_autofree char *load = machine_read("/proc/loadavg");
	g_auto(GStrv) fields = g_strsplit(load ?: "", " ", 4);
	unsigned count =
		g_strv_length(fields) == 4 ? (unsigned)g_ascii_strtoull(fields[3], NULL, 10) : 0;

	/* We are running, so a sandbox that says 0 does not know. */
	return count ?: UINT_MAX;
}
