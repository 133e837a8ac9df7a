/* Shows the result and errno of wrapped calls that succeed, fail and block. */
#include "common.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

static void *errno_at_start(UNUSED void *unused)
{
	return (void *)(long)errno;
}

static void *leave_early(void *result)
{
	pthread_exit(result);
}

static void *lock_with_errno_set(void *lock)
{
	SHOW(pthread_mutex_lock(lock));
	SHOW(pthread_mutex_unlock(lock));
	return NULL;
}

static void set_errno(void)
{
	errno = EDOM;
}

static void synchronise(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_barrier_t barrier;
	pthread_spinlock_t spin;
	sem_t semaphore;

	SHOW(finish(start(errno_at_start, NULL)));
	SHOW(finish(start(leave_early, (void *)0x123456789abc)));
	SHOW(pthread_join(pthread_self(), NULL));
	contend(&work_lock, lock_with_errno_set);
	SHOW(pthread_once(&once, set_errno));
	SHOW(pthread_barrier_init(&barrier, NULL, 0));
	SHOW(pthread_barrier_init(&barrier, NULL, 1));
	SHOW(pthread_barrier_wait(&barrier));
	SHOW(pthread_spin_init(&spin, 0));
	SHOW(pthread_spin_lock(&spin));
	SHOW(pthread_spin_trylock(&spin));
	SHOW(pthread_spin_unlock(&spin));
	SHOW(sem_init(&semaphore, 0, 1));
	SHOW(sem_wait(&semaphore));
	SHOW(sem_trywait(&semaphore));
	SHOW(pthread_setname_np(pthread_self(), "a name that is far too long"));
}

/* The kernel answers a wild pointer with EFAULT, so a wrapper must not follow one. */
static void pass_wild_pointers(void)
{
	void *volatile wild = (void *)8;

	SHOW(nanosleep(wild, NULL));
	SHOW(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, wild, NULL));
	SHOW(poll(wild, 1, 1));
	SHOW(sched_setaffinity(0, 8, wild));
	SHOW(sched_setparam(0, wild));
	SHOW(sched_setscheduler(0, SCHED_OTHER, wild));
	SHOW(recvmsg(-1, wild, 0));
}

/* The kernel reads only as much of a mask as it has use for. */
static void overstate_a_mask(void)
{
	size_t page = (size_t)getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
	memset(pages, 0xff, page);
	SHOW(sched_setaffinity(0, 2 * page, (cpu_set_t *)pages));
}

static void do_io(void)
{
	struct epoll_event event;
	struct timeval timeout = {0, 1000};
	int ends[2];
	char byte;

	CHECK(pipe2(ends, O_NONBLOCK) == 0);
	SHOW(read(ends[0], &byte, 1));
	SHOW(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 1));
	SHOW(select(0, NULL, NULL, NULL, &timeout));
	SHOW(timeout.tv_usec);
	SHOW(write(ends[1], "x", 1));
	SHOW(pread(ends[0], &byte, 1, 0));
	SHOW(fsync(ends[0]));
	SHOW(accept(ends[0], NULL, NULL));
	SHOW(epoll_wait(epoll_create1(0), &event, 1, 1));
	SHOW(waitpid(-1, NULL, WNOHANG));
	SHOW(system("exit 3"));
	SHOW(usleep(100));
	SHOW(sched_yield());
	SHOW(setpriority(-1, 0, 0));
}

int main(void)
{
	volatile size_t too_much = SIZE_MAX / 2;
	void *block;

	printf("errno at the start of main: %d\n", errno);
	synchronise();
	pass_wild_pointers();
	overstate_a_mask();
	do_io();
	SHOW(block = malloc(too_much));
	free(block);
	return 0;
}
