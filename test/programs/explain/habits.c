/* Small programs with one known problem each. The argument names the one to run. */
#include "hazards/common.h"

#include <poll.h>
#include <stdatomic.h>

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static APART void make_block(void)
{
	burn(10 * MILLISECOND);
	__asm__ volatile("");
}

static void produce(void)
{
	for (int i = 0; i < 30; i++) {
		make_block();
		CHECK(puts("block") >= 0 && fflush(stdout) == 0);
	}
}

static void consume(void)
{
	for (char line[16]; fgets(line, sizeof line, stdin);)
		burn(MILLISECOND);
}

static void *await_stop(void *fd)
{
	poll(&(struct pollfd){(int)(long)fd, POLLIN}, 1, -1);
	return NULL;
}

static void idle_helper(void)
{
	int ends[2];

	CHECK(pipe(ends) == 0);
	pthread_t helper = start(await_stop, (void *)(long)ends[0]);
	for (int i = 0; i < 30; i++)
		make_block();
	CHECK(write(ends[1], "", 1) == 1);
	finish(helper);
}

static int turn;

static void *take_turns(void *own)
{
	pthread_mutex_lock(&table_lock);
	for (int i = 0; i < 100; i++) {
		while (turn % 16 != (long)own)
			pthread_cond_wait(&changed, &table_lock);
		turn++;
		pthread_cond_broadcast(&changed);
	}
	pthread_mutex_unlock(&table_lock);
	return NULL;
}

static void herd(void)
{
	pthread_t threads[16];

	for (long i = 0; i < 16; i++)
		threads[i] = start(take_turns, (void *)i);
	for (int i = 0; i < 16; i++)
		finish(threads[i]);
}

static atomic_int is_held;

static APART void *hold_table(UNUSED void *unused)
{
	pthread_mutex_lock(&table_lock);
	is_held = 1;
	nap(200 * MILLISECOND);
	pthread_mutex_unlock(&table_lock);
	return NULL;
}

static void fork_with_lock(void)
{
	pthread_t holder = start(hold_table, NULL);

	while (!is_held)
		sched_yield();
	pid_t child = fork();
	if (!child) {
		pthread_mutex_timedlock(&table_lock, after(CLOCK_REALTIME, 900 * MILLISECOND));
		_exit(0);
	}
	finish(holder);
	nap(300 * MILLISECOND);
	kill(child, SIGKILL);
	status_of(child);
}

static APART void *update_table(UNUSED void *unused)
{
	for (long end = now(CLOCK_MONOTONIC) + 60000 * MILLISECOND; now(CLOCK_MONOTONIC) < end;) {
		pthread_mutex_lock(&table_lock);
		make_block();
		pthread_mutex_unlock(&table_lock);
		nap(MILLISECOND);
	}
	return NULL;
}

static pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;

static APART void *rebuild_index(UNUSED void *unused)
{
	for (long end = now(CLOCK_MONOTONIC) + 60000 * MILLISECOND; now(CLOCK_MONOTONIC) < end;) {
		pthread_rwlock_wrlock(&index_lock);
		nap(20 * MILLISECOND);
		pthread_rwlock_unlock(&index_lock);
		nap(MILLISECOND);
	}
	return NULL;
}

/* For a minute, and without its main thread. */
static void rebuild_for_long(void)
{
	start(rebuild_index, NULL);
	start(rebuild_index, NULL);
	announce("ready");
	pthread_exit(NULL);
}

static void doze(void)
{
	announce("ready");
	for (int i = 0; i < 30000; i++)
		nap(2 * MILLISECOND);
}

/* For a minute, or until it is killed. */
static void contend_for_long(void)
{
	announce("ready");
	run_threads(3, update_table, NULL);
}

/* Calls make_block() from code that it made itself, and leaves a perf map as it exits. */
static void generate_code(void)
{
#ifdef __x86_64__
	/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
	static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
	/* stp fp,lr,[sp,#-16]!; mov fp,sp; blr x0; ldp fp,lr,[sp],#16; ret */
	static const unsigned code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
	char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	memcpy(memory, code, sizeof code);
	__builtin___clear_cache(memory, memory + sizeof code);
	for (int i = 0; i < 20; i++)
		((void (*)(void (*)(void)))memory)(make_block);
	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	CHECK(map && fprintf(map, "%lx %zx Bank.audit\n", (long)memory, sizeof code) > 0);
	CHECK(fclose(map) == 0 && puts(path) >= 0);
}

/* Until the child of a vfork ends, its parent sleeps uninterruptibly. */
static APART void await_child(void)
{
	if (syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0) {
		nap(50 * MILLISECOND);
		_exit(0);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"produce", produce},          {"consume", consume},
		     {"idle_helper", idle_helper},  {"herd", herd},
		     {"fork", fork_with_lock},      {"contend", contend_for_long},
		     {"generate", generate_code},   {"vfork", await_child},
		     {"rebuild", rebuild_for_long}, {"doze", doze}};

	for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
