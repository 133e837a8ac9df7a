/* A timer's handler posts a semaphore thousands of times, often while a lock is being logged. */
#include "common.h"

#include <sys/time.h>

static const struct itimerval soon = {.it_value = {0, 100}};
static sem_t ticks;
static volatile sig_atomic_t tick_count;

static void on_tick(UNUSED int signal)
{
	/* Now and then one makes very many calls. */
	for (int i = 0; i < (tick_count % 10 ? 100 : 2500); i++)
		sem_post(&ticks);
	tick_count++;
	/* Set anew each time, so that the thread gets to run however slow the machine is. */
	setitimer(ITIMER_REAL, &soon, NULL);
}

/* With an argument, the handler runs on a stack of its own that lies above the interrupted frame.
 */
int main(int argc, UNUSED char **argv)
{
	char handler_stack[128 << 10];
	long taken = 0;

	sem_init(&ticks, 0, 0);
	sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
	sigaction(SIGALRM,
		  &(struct sigaction){.sa_handler = on_tick, .sa_flags = argc > 1 ? SA_ONSTACK : 0},
		  NULL);
	setitimer(ITIMER_REAL, &soon, NULL);
	for (; tick_count < 300; taken++)
		take(&work_lock, 1);
	signal(SIGALRM, SIG_IGN);
	printf("%ld\n", taken);
	return 0;
}
