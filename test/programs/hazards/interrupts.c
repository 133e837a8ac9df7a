/* No wait is interrupted until the program's own timer runs, and then every wait is. */
#include "common.h"

#include <poll.h>
#include <sys/time.h>

static void nothing(UNUSED int number)
{
}

int main(void)
{
	sem_t empty;
	int ends[2];
	char byte;

	CHECK(pipe(ends) == 0);
	sem_init(&empty, 0, 0);
	for (int i = 0; i < 10; i++) {
		burn(2 * MILLISECOND);
		SHOW(poll(NULL, 0, 1));
	}
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = nothing}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
	SHOW(sem_wait(&empty));
	SHOW(read(ends[0], &byte, 1));
	SHOW(poll(NULL, 0, -1));
	SHOW(nanosleep(&(struct timespec){100, 0}, NULL));
	SHOW(pause());
	return 0;
}
