#include "record/host/blocked_thread.h"

#include "record/host/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	ARGUMENT_COUNT = 6,
	IO_URING_ENTER_NUMBER = 426,
	/* What glibc's locks hold while they have waiters. */
	CONTENDED = 2,
	/* Among the fields of a stat file, from the bracket that ends the name. */
	PROCESSOR_FIELD = 37,
};

#define AS(name, call)                                                                             \
	{                                                                                          \
		SYS_##name, CALL_##call                                                            \
	}
#define SAME(name) AS(name, name)
static const struct {
	long number;
	enum call call;
} calls[] = {
#ifdef SYS_poll
	SAME(poll),
	SAME(select),
	SAME(epoll_wait),
	SAME(pause),
#endif
	SAME(read),
	SAME(readv),
	AS(pread64, pread),
	SAME(preadv),
	SAME(recvfrom),
	SAME(recvmsg),
	SAME(write),
	SAME(writev),
	AS(pwrite64, pwrite),
	SAME(pwritev),
	SAME(sendto),
	SAME(sendmsg),
	SAME(sendfile),
	SAME(splice),
	SAME(ppoll),
	AS(pselect6, pselect),
	SAME(epoll_pwait),
	SAME(accept),
	SAME(accept4),
	SAME(connect),
	SAME(fsync),
	SAME(fdatasync),
	SAME(msync),
	SAME(sync_file_range),
	SAME(syncfs),
	SAME(nanosleep),
	SAME(clock_nanosleep),
	SAME(wait4),
	SAME(waitid),
	AS(rt_sigtimedwait, sigtimedwait),
	AS(rt_sigsuspend, sigsuspend),
	SAME(flock),
	SAME(fcntl),
	AS(openat, open),
	SAME(io_getevents),
	AS(io_pgetevents, io_getevents),
	{IO_URING_ENTER_NUMBER, CALL_io_uring_enter},
	SAME(semop),
	SAME(semtimedop),
	SAME(msgrcv),
	SAME(msgsnd),
	AS(futex, futex_wait),
};

static enum call call_of(long number, uint32_t pid, uint32_t tid)
{
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (calls[i].number == number)
			return calls[i].call;
	g_autofree char *function = machine_read("/proc/%u/task/%u/wchan", pid, tid);
	if (function && (strstr(function, "rwsem") || strstr(function, "mutex") ||
			 strstr(function, "vma_") || strstr(function, "mmap_")))
		return CALL_kernel_lock;
	return number < 0 ? CALL_page_fault : CALL_system_call;
}

static int read_line(const char *path, char *line, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, line, size - 1);
	int error = length >= 0 ? 0 : errno == EACCES || errno == EPERM ? EACCES : ESRCH;

	line[MAX(length, 0)] = '\0';
	if (fd >= 0)
		close(fd);
	return error;
}

/* Its two futexes lie side by side, and a waiter sets the second bit of either. */
static void read_rwlock(int memory, struct blocked_thread *thread)
{
	uint64_t address =
		(thread->futex & ~UINT64_C(7)) - offsetof(pthread_rwlock_t, __data.__wrphase_futex);
	pthread_rwlock_t lock;

	if (pread(memory, &lock, sizeof lock, (off_t)address) != sizeof lock ||
	    lock.__data.__pad3 || lock.__data.__pad4)
		return;
	thread->rwlock = address;
	thread->owner = (uint32_t)lock.__data.__cur_writer;
}

static void read_futex(int memory, const uint64_t *arguments, struct blocked_thread *thread)
{
	int command = (int)arguments[1] & FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)arguments[2];
	bool is_robust = (expected & ~(uint32_t)FUTEX_TID_MASK) == FUTEX_WAITERS;
	pthread_mutex_t mutex;

	thread->futex = arguments[0];
	thread->has_timeout = arguments[3] != 0;
	if (command == FUTEX_WAIT_BITSET && (expected & ~1U) == CONTENDED)
		read_rwlock(memory, thread);
	if (command != FUTEX_LOCK_PI && !is_robust &&
	    (command != FUTEX_WAIT || expected != CONTENDED))
		return;
	if (pread(memory, &mutex, sizeof mutex, (off_t)thread->futex) == sizeof mutex)
		thread->owner = (uint32_t)mutex.__data.__owner;
	thread->is_lock = !is_robust || thread->owner == (expected & FUTEX_TID_MASK);
}

static bool has_same_stack(int memory, const struct blocked_thread *thread)
{
	/* Its innermost frames. Further out are variables that other threads may write. */
	unsigned char stack[256];
	size_t size = MIN(sizeof stack, thread->stack_size);

	return pread(memory, stack, size, (off_t)thread->sp) == (ssize_t)size &&
	       memcmp(stack, thread->stack, size) == 0;
}

/* The line is "running", "-1 SP IP", or "NUMBER ARGUMENTS... SP IP". */
int blocked_thread_read(uint32_t pid, uint32_t tid, struct blocked_thread *thread)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/syscall", pid, tid);
	g_autofree char *memory_path = g_strdup_printf("/proc/%u/task/%u/mem", pid, tid);
	char line[256], again[sizeof line], *rest;
	uint64_t arguments[ARGUMENT_COUNT] = {0};
	int error = read_line(path, line, sizeof line);
	long number = strtol(line, &rest, 10);

	if (error || rest == line)
		return error ?: EAGAIN;
	if (number < 0 && g_ascii_toupper(thread_state_letter(pid, tid)) == 'T')
		return EINTR;
	for (int i = 0; number >= 0 && i < ARGUMENT_COUNT; i++)
		arguments[i] = g_ascii_strtoull(rest, &rest, 16);
	memset(thread, 0, offsetof(struct blocked_thread, stack));
	thread->sp = g_ascii_strtoull(rest, &rest, 16);
	thread->ip = g_ascii_strtoull(rest, &rest, 16);
	thread->call = call_of(number, pid, tid);
	int memory = open(memory_path, O_RDONLY | O_CLOEXEC);
	if (memory < 0)
		return errno == EACCES ? EACCES : ESRCH;
	ssize_t size = pread(memory, thread->stack, sizeof thread->stack, (off_t)thread->sp);
	thread->stack_size = (size_t)MAX(size, 0);
	if (thread->call == CALL_futex_wait)
		read_futex(memory, arguments, thread);
	/* It may have run meanwhile, and even be back in the same call. */
	error = read_line(path, again, sizeof again);
	if (!error && !(g_str_equal(line, again) && has_same_stack(memory, thread)))
		error = EAGAIN;
	close(memory);
	return error;
}

/* From the bracket that ends the name. */
static char **stat_fields(uint32_t pid, uint32_t tid)
{
	g_autofree char *stat = machine_read("/proc/%u/task/%u/stat", pid, tid);
	const char *name_end = stat ? strrchr(stat, ')') : NULL;

	return g_strsplit(name_end ?: "", " ", -1);
}

char thread_state_letter(uint32_t pid, uint32_t tid)
{
	g_auto(GStrv) fields = stat_fields(pid, tid);

	return *(g_strv_length(fields) > 1 ? fields[1] : "");
}

int thread_core(uint32_t pid, uint32_t tid)
{
	g_auto(GStrv) fields = stat_fields(pid, tid);

	if (g_strv_length(fields) <= PROCESSOR_FIELD || *fields[1] != 'R')
		return -1;
	return (int)g_ascii_strtoll(fields[PROCESSOR_FIELD], NULL, 10);
}

uint64_t thread_run_count(uint32_t pid, uint32_t tid)
{
	g_autofree char *schedstat = machine_read("/proc/%u/task/%u/schedstat", pid, tid);

	return g_ascii_strtoull(strrchr(schedstat ?: "", ' ') ?: "", NULL, 10);
}

uint32_t thread_own_tid(uint32_t pid, uint32_t tid)
{
	g_autofree char *status = machine_read("/proc/%u/task/%u/status", pid, tid);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;

	if (!line)
		return tid;
	*strchrnul(line + 1, '\n') = '\0';
	return (uint32_t)g_ascii_strtoull(strrchr(line, '\t') ?: "", NULL, 10);
}
