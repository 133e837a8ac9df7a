#include "record/processes/attach.h"

#include "base/proc_file.h"
#include "record/host/blocked_thread.h"
#include "record/host/machine.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static pid_t status_number(pid_t pid, const char *label)
{
	g_autofree char *status = machine_read("/proc/%d/status", pid);
	const char *line = status ? strstr(status, label) : NULL;

	return line ? (pid_t)g_ascii_strtoll(line + strlen(label), NULL, 10) : -1;
}

bool attach_check(pid_t pid, GError **error)
{
	g_autofree struct blocked_thread *seen = g_new(struct blocked_thread, 1);
	g_autofree char *scope = machine_read("/proc/sys/kernel/yama/ptrace_scope");
	g_autofree char *maps = machine_read("/proc/%d/maps", pid);
	pid_t leader = status_number(pid, "\nTgid:");

	if (leader < 0)
		return fail(error, "there is no process %d; `pgrep NAME` finds a program's", pid);
	if (leader != pid)
		return fail(error, "%d is a thread; give its process, %d", pid, leader);
	if (blocked_thread_read((uint32_t)pid, (uint32_t)pid, seen) != EACCES)
		return (maps && *maps) || status_number(pid, "\nThreads:") > 1 ||
		       fail(error,
			    "process %d has ended, or is the kernel's own; give one that runs a "
			    "program",
			    pid);
	if ((uid_t)status_number(pid, "\nUid:") != geteuid() && geteuid() != 0)
		return fail(error,
			    "process %d is another user's; run this as that user, or as root", pid);
	if (scope && *scope != '0' && maps)
		return fail(
			error,
			"Yama lets nobody look at process %d (kernel.yama.ptrace_scope is %s); run "
			"this as root, set that to 0, or start the program with `weft record`",
			pid, scope);
	return fail(error,
		    "process %d may not be looked at: it has changed its user or is not dumpable, "
		    "or a container forbids it; run this with CAP_SYS_PTRACE, or start the program "
		    "with `weft record`",
		    pid);
}

char **attach_command(pid_t pid)
{
	gsize length = 0;
	g_autofree char *text = proc_file_shared(pid, "cmdline", &length);
	GPtrArray *words = g_ptr_array_new();

	for (gsize at = 0; text && at < length; at += strlen(text + at) + 1)
		if (text[at])
			g_ptr_array_add(words, g_strdup(text + at));
	g_ptr_array_add(words, NULL);
	return (char **)g_ptr_array_free(words, false);
}

/* Parents come before their children. We may be among them, and are left out. */
static GArray *family_of(pid_t pid)
{
	GArray *family = g_array_append_val(g_array_new(false, false, sizeof pid), pid);

	for (guint i = 0; i < family->len; i++) {
		pid_t parent = g_array_index(family, pid_t, i), child;
		g_autoptr(GArray) tids = machine_threads_of(parent);
		for (guint j = 0; j < tids->len; j++) {
			g_autofree char *children = machine_read(
				"/proc/%d/task/%d/children", parent, g_array_index(tids, pid_t, j));
			for (char *rest = children;
			     rest && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10));)
				if (child != getpid())
					g_array_append_val(family, child);
		}
	}
	return family;
}

GArray *attach_threads(pid_t pid)
{
	g_autoptr(GArray) family = family_of(pid);
	GArray *all = g_array_new(false, false, sizeof pid);

	for (guint i = 0; i < family->len; i++) {
		g_autoptr(GArray) tids = machine_threads_of(g_array_index(family, pid_t, i));
		g_array_append_vals(all, tids->data, tids->len);
	}
	return all;
}

bool attach_has_new_threads(pid_t pid, const GArray *known)
{
	g_autoptr(GArray) tids = attach_threads(pid);
	g_autoptr(GHashTable) set = g_hash_table_new(g_int_hash, g_int_equal);

	for (guint i = 0; i < known->len; i++)
		g_hash_table_add(set, &g_array_index(known, pid_t, i));
	for (guint i = 0; i < tids->len; i++)
		if (!g_hash_table_contains(set, &g_array_index(tids, pid_t, i)))
			return true;
	return false;
}

static void adopt_threads(struct process_table *processes, struct tracked_process *process)
{
	g_autoptr(GArray) tids = machine_threads_of((pid_t)process->definition.pid);

	for (guint i = 0; i < tids->len; i++) {
		uint32_t tid = (uint32_t)g_array_index(tids, pid_t, i);
		g_autofree char *name = processes_find_thread(processes, tid)
						? NULL
						: machine_read("/proc/%u/task/%u/comm",
							       process->definition.pid, tid);
		if (name && thread_state_letter(process->definition.pid, tid) != 'Z')
			processes_name_thread(
				processes,
				processes_start_thread(processes, process, tid, NULL, false), name);
	}
}

void attach_adopt(struct process_table *processes, pid_t pid)
{
	g_autoptr(GArray) family = family_of(pid);
	g_autoptr(GPtrArray) threads = processes_threads(processes);

	for (guint i = 0; i < threads->len; i++) {
		struct tracked_thread *thread = threads->pdata[i];
		if (status_number((pid_t)thread->tid, "\nTgid:") < 0)
			processes_end_thread(processes, thread);
	}
	for (guint i = 0; i < family->len; i++) {
		pid_t member = g_array_index(family, pid_t, i);
		struct tracked_process *process =
			processes_find_process(processes, (uint32_t)member);
		if (!process) {
			const struct tracked_process *parent = processes_find_process(
				processes, (uint32_t)status_number(member, "\nPPid:"));
			process = processes_fork(processes, (uint32_t)member, NULL);
			process->definition.parent = parent ? parent->id : 0;
			processes_redefine_process(processes, process, "", false);
		}
		adopt_threads(processes, process);
	}
}
