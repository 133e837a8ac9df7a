/* workout() runs through every shape of stack frame that compilers and the kernel make. */
#include <alloca.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART void leaf(volatile char *bytes)
{
	bytes[0] = 1;
}

APART void huge_frame(void)
{
	char bytes[20000];

	leaf(bytes);
}

/* Uses every register that it must save, the frame pointer too. */
APART void many_registers(void)
{
	long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;

	huge_frame();
	sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;
}

APART void variable_frame(int size)
{
	leaf(alloca(size));
	many_registers();
	sink = time(NULL); /* in the vDSO */
}

static void handler(int number)
{
	variable_frame(number);
}

void workout(int size)
{
	variable_frame(size);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	kill(getpid(), SIGUSR1);
	sink = 0;
}

/* gcc finds this frame through a saved pointer, which no rule can express. */
void realigned_frame(int size, void (*callback)(void))
{
	_Alignas(128) char aligned[128];

	leaf(aligned);
	leaf(alloca(size));
	callback();
	sink = 0;
}
