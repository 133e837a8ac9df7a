/* "burner" uses 60 ms of CPU. "reader" blocks in read until then. Prints the burner's CPU time. */
#include "basics.h"

static int pipe_ends[2];
static _Atomic int is_reading;

static NOINLINE void read_a_byte(void)
{
	char byte;
	is_reading = 1;
	CHECK(read(pipe_ends[0], &byte, 1) == 1);
}

static void *play(void *role)
{
	pthread_setname_np(pthread_self(), role ? "reader" : "burner");
	if (role) {
		read_a_byte();
		return NULL;
	}
	while (!is_reading)
		usleep(100);
	burn_ms(60);
	CHECK(write(pipe_ends[1], "x", 1) == 1);
	printf("%lld\n", clock_now(CLOCK_THREAD_CPUTIME_ID));
	return NULL;
}

int main(void)
{
	CHECK(pipe(pipe_ends) == 0);
	run_threads(2, play);
	return 0;
}
