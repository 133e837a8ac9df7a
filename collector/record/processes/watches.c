#include "record/processes/watches.h"

#include "record/host/machine.h"
#include "record/host/seccomp_probe.h"
#include "record/host/wait_status.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a new process may take to load the library before we stop waiting for it. */
#define JOIN_TIMEOUT MILLISECONDS(1500)
#define NEVER UINT64_MAX

struct watch {
	uint32_t pid;
	int pidfd; /* -1 before Linux 5.3, or if we have none to spare */
	bool has_left;
	uint64_t expires, died;
};

struct watch_table {
	struct sink *sink;
	const struct session *session;
	struct process_table *processes;
	GHashTable *watches; /* by pid */
	uint32_t first_pid;
	bool first_has_died;
	bool may_use_pidfd; /* no filter kills us for it */
	uint32_t expected_forks;
	uint64_t last_fork;
};

static void free_watch(gpointer pointer)
{
	struct watch *watch = pointer;
	if (watch->pidfd >= 0)
		close(watch->pidfd);
	g_free(watch);
}

struct watch_table *watch_table_new(struct sink *sink, const struct session *session,
				    struct process_table *processes, uint32_t first_pid)
{
	struct watch_table *table = g_new(struct watch_table, 1);
	*table = (struct watch_table){
		.sink = sink,
		.session = session,
		.processes = processes,
		.watches = g_hash_table_new_full(NULL, NULL, NULL, free_watch),
		.first_pid = first_pid,
		.may_use_pidfd =
			!seccomp_kills_for(SYS_pidfd_open) && !seccomp_kills_for(SYS_pidfd_getfd),
	};
	return table;
}

void watch_table_free(struct watch_table *table)
{
	g_hash_table_unref(table->watches);
	g_free(table);
}

static struct watch *find(const struct watch_table *table, uint32_t pid)
{
	return g_hash_table_lookup(table->watches, GUINT_TO_POINTER(pid));
}

/* What follows the name in /proc/PID/stat: " STATE PARENT ...". NULL if it is gone. */
static char *read_stat(uint32_t pid)
{
	g_autofree char *stat = machine_read("/proc/%u/stat", pid);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;
	return name_end && strlen(name_end) > 3 ? g_strdup(name_end + 1) : NULL;
}

static bool is_dead(const struct watch *watch)
{
	if (watch->pidfd >= 0)
		return poll(&(struct pollfd){.fd = watch->pidfd, .events = POLLIN}, 1, 0) == 1;

	/* A first thread that has called pthread_exit is a zombie too, while the others run on. */
	g_autofree char *status = machine_read("/proc/%u/status", watch->pid);
	/* It may only be hidden from us, and the slots of the dead are given to others. */
	if (!status)
		return kill((pid_t)watch->pid, 0) < 0 && errno == ESRCH;
	return strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n");
}

/* The library's word of an exit may still be on its way: see watches_note_exit(). */
static void note_ending(struct watch_table *table, const struct watch *watch)
{
	const struct tracked_process *process =
		processes_find_process(table->processes, watch->pid);
	struct run *run = table->sink->run;
	int status;

	table->first_has_died = true;
	if (wait_status_of(watch->pid, watch->pidfd, &status))
		run_set_ending(run, status);
	else if (run->ending == ENDING_UNKNOWN && !run->is_attached &&
		 (!process || process->definition.traced))
		run->ending = ENDING_VANISHED;
}

static void note_if_crashed(struct watch_table *table, const struct watch *watch)
{
	int status = 0;
	int signal = wait_status_of(watch->pid, watch->pidfd, &status) && WIFSIGNALED(status)
			     ? WTERMSIG(status)
			     : 0;

	if (signal != SIGSEGV && signal != SIGBUS && signal != SIGILL && signal != SIGFPE &&
	    signal != SIGABRT)
		return;
	table->sink->run->has_crashed_child = true;
	run_warn(table->sink->run, "A child process was killed by signal %d (%s).", signal,
		 g_strsignal(signal));
}

/* The clock is read last: we may be preempted, and all its records must lie before that time. */
static void note_if_dead(struct watch_table *table, struct watch *watch)
{
	if (watch->died != NEVER || !is_dead(watch))
		return;
	if (watch->pid == table->first_pid && !table->first_has_died)
		note_ending(table, watch);
	else if (!watch->has_left)
		note_if_crashed(table, watch);
	watch->died = recording_clock_now(&table->session->clock);
}

/* The last quarter of our descriptors is kept for /proc and for the program's files. */
static int open_pidfd(uint32_t pid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (pidfd < sysconf(_SC_OPEN_MAX) / 4 * 3)
		return pidfd;
	close(pidfd);
	return -1;
}

static struct watch *add(struct watch_table *table, uint32_t pid)
{
	struct watch *watch = find(table, pid);

	if (!watch || watch->has_left) {
		watch = g_new(struct watch, 1);
		*watch = (struct watch){.pid = pid, .pidfd = -1, .died = NEVER};
		if (table->may_use_pidfd)
			watch->pidfd = open_pidfd(pid);
		note_if_dead(table, watch);
		g_hash_table_insert(table->watches, GUINT_TO_POINTER(pid), watch);
	}
	return watch;
}

void watches_add_traced(struct watch_table *table, uint32_t pid, bool is_forked)
{
	add(table, pid)->expires = NEVER;
	if (is_forked && table->expected_forks)
		table->expected_forks--;
}

void watches_add_candidate(struct watch_table *table, uint32_t pid)
{
	/* The first process is the user's command, whatever it turns into. */
	add(table, pid)->expires =
		pid == table->first_pid ? NEVER : table->sink->time + JOIN_TIMEOUT;
}

void watches_expect_fork(struct watch_table *table)
{
	if (table->session->settings.has_kernel_stream)
		return;
	/* A fork that failed is expected for a while only. */
	table->expected_forks =
		table->sink->time < table->last_fork + JOIN_TIMEOUT ? table->expected_forks + 1 : 1;
	table->last_fork = table->sink->time;
}

/* With no stream from the kernel, this is how we hear of a child that posix_spawn has just made. */
static void add_children(struct watch_table *table, uint32_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		g_autofree char *children = machine_read("%s/%s/children", folder, tid);
		uint32_t child;
		for (char *rest = children;
		     rest && (child = (uint32_t)g_ascii_strtoull(rest, &rest, 10));)
			if (!find(table, child) && child != (uint32_t)getppid())
				watches_add_candidate(table, child);
	}
}

void watches_leave(struct watch_table *table, uint32_t pid)
{
	struct watch *watch = find(table, pid);

	if (watch)
		watch->has_left = true;
	if (!table->session->settings.has_kernel_stream)
		add_children(table, pid);
}

void watches_note_exit(struct watch_table *table, uint32_t pid, int status)
{
	struct run *run = table->sink->run;

	if (pid == table->first_pid &&
	    (run->ending == ENDING_UNKNOWN || run->ending == ENDING_VANISHED))
		run_set_ending(run, W_EXITCODE(status, 0));
}

void watches_check(struct watch_table *table)
{
	g_autoptr(GList) watches = g_hash_table_get_values(table->watches);

	for (GList *item = watches; item; item = item->next)
		note_if_dead(table, item->data);
}

void watches_settle(struct watch_table *table)
{
	g_autoptr(GList) watches = g_hash_table_get_values(table->watches);

	for (GList *item = watches; item; item = item->next) {
		struct watch *watch = item->data;
		if (watch->died > table->sink->time)
			continue;
		struct tracked_process *process =
			processes_find_process(table->processes, watch->pid);
		if (process)
			processes_end_process(table->processes, process);
		g_hash_table_remove(table->watches, GUINT_TO_POINTER(watch->pid));
	}
}

bool watches_has_died(const struct watch_table *table, uint32_t pid)
{
	const struct watch *watch = find(table, pid);
	return !watch || watch->died != NEVER;
}

bool watches_any_left(const struct watch_table *table)
{
	g_autoptr(GList) watches = g_hash_table_get_values(table->watches);

	for (GList *item = watches; item; item = item->next) {
		const struct watch *watch = item->data;
		if (!watch->has_left && watch->expires > table->sink->time)
			return true;
	}
	return table->expected_forks && table->sink->time < table->last_fork + JOIN_TIMEOUT;
}

bool watches_are_unsettled(const struct watch_table *table)
{
	g_autoptr(GList) watches = g_hash_table_get_values(table->watches);

	for (GList *item = watches; item; item = item->next)
		if (((struct watch *)item->data)->died != NEVER)
			return true;
	return false;
}

char *watches_describe(const struct watch_table *table)
{
	g_autoptr(GList) watches = g_hash_table_get_values(table->watches);
	uint32_t first = UINT32_MAX, count = 0;

	for (GList *item = watches; item; item = item->next) {
		const struct watch *watch = item->data;
		if (!watch->has_left && watch->expires > table->sink->time) {
			first = MIN(first, watch->pid);
			count++;
		}
	}
	g_autofree char *name = machine_read("/proc/%u/comm", first);
	if (!name)
		return g_strdup("a new process");
	return count == 1 ? g_strdup_printf("%s (pid %u)", name, first)
			  : g_strdup_printf("%s (pid %u) and %u more", name, first, count - 1);
}

int watches_pidfd(const struct watch_table *table, uint32_t pid)
{
	const struct watch *watch = find(table, pid);
	return watch ? watch->pidfd : -1;
}

bool watches_include_ancestor(const struct watch_table *table, uint32_t pid)
{
	while (pid && !find(table, pid)) {
		g_autofree char *stat = read_stat(pid);
		pid = stat ? (uint32_t)g_ascii_strtoull(stat + 3, NULL, 10) : 0;
	}
	return pid != 0;
}
