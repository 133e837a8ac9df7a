/* A timer's handler posts a semaphore, on a small stack of its own, in the middle of lock calls. */
#include "common.h"

#include <sys/time.h>

static sem_t ticks;
static volatile sig_atomic_t posts;

static void post(UNUSED int number)
{
	sem_post(&ticks);
	posts++;
}

int main(void)
{
	const size_t page = getpagesize(), size = MINSIGSTKSZ + 4096;
	char *memory =
		mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int value;

	mprotect(memory, page, PROT_NONE);
	sem_init(&ticks, 0, 0);
	post(0);
	CHECK(sigaltstack(&(stack_t){.ss_sp = memory + page, .ss_size = size}, NULL) == 0);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = post, .sa_flags = SA_ONSTACK}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
	take(&work_lock, 500000);
	while (posts < 10)
		pause();
	signal(SIGALRM, SIG_IGN);
	sem_getvalue(&ticks, &value);
	SHOW(value - posts);
	return 0;
}
