/*
 * rings THREADS, under weft: stands in for that many busy cores. The threads only sleep. Their
 * rings are filled from here at the full logging budget, one record each in turn, which is the
 * merge's worst case. Prints how many records found their ring full.
 */
#include "basics.h"
#include "calls.h"
#include "shared.h"
#include "ticks.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

enum {
	MOST_THREADS = 1024,
	LOCKS = 16,
	ROUNDS = 300000
};

static pthread_mutex_t locks[MOST_THREADS][LOCKS];
static long stalls;

static void *sleep_for_good(void *unused)
{
	pause();
	return unused;
}

static struct shared_header *map_session(void)
{
	const char *session = getenv(SESSION_VARIABLE);
	char path[64];
	int pid, fd;

	CHECK(session && sscanf(session, "%d-%*[^:]:%d", &pid, &fd) == 2);
	snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
	CHECK((fd = open(path, O_RDWR)) >= 0);
	void *header = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_NORESERVE, fd, 0);
	CHECK(header != MAP_FAILED);
	return header;
}

static void add_record(struct shared_header *header, struct ring_writer *ring, bool acquires,
		       const void *lock)
{
	const uint16_t words = RECORD_HEADER_WORDS + acquires;
	struct record *record = ring_reserve(ring, ring_used(ring), words * 8UL);

	stalls += !record;
	while (!record)
		record = ring_reserve(ring, ring_used(ring), words * 8UL);
	*record = (struct record){
		.words = words,
		.kind = acquires ? RECORD_ACQUIRE : RECORD_RELEASE,
		.call = acquires ? CALL_pthread_mutex_lock : CALL_pthread_mutex_unlock,
		.stack = acquires ? RECORD_STACK_SITE : RECORD_STACK_NONE,
		.frame_count = acquires,
		.time = header->settings.use_cycles ? cycles_now() : clock_ns(RECORDING_CLOCK),
		.object = (uintptr_t)lock};
	if (acquires)
		record->body[0] = (uintptr_t)sleep_for_good + 1;
	ring_commit(ring, words * 8UL);
}

int main(int argc, char **argv)
{
	static struct ring_writer rings[MOST_THREADS];
	pthread_t thread;

	CHECK(argc == 2 && atoi(argv[1]) <= MOST_THREADS);
	const int threads = atoi(argv[1]);
	for (int i = 0; i < threads; i++)
		CHECK(pthread_create(&thread, NULL, sleep_for_good, NULL) == 0);
	usleep(200000);

	struct shared_header *header = map_session();
	for (int i = 0; i < threads; i++) {
		/* The first slot is this thread's. */
		struct shared_slot *slot = (void *)((char *)header + header->slot_offset[i + 1]);
		rings[i] = (struct ring_writer){&slot->ring, slot->ring_bytes,
						header->settings.ring_bytes, slot->ring.head,
						slot->ring.restart};
	}
	long long began = clock_now(CLOCK_MONOTONIC);
	for (long round = 0; round < ROUNDS; round++) {
		while (clock_now(CLOCK_MONOTONIC) < began + round * RECORD_PRICE_NS)
			continue;
		for (int i = 0; i < threads; i++)
			add_record(header, &rings[i], round % 2 == 0, &locks[i][round / 2 % LOCKS]);
	}
	dprintf(1, "%ld\n", stalls);
	/* The threads must not write to rings that have moved on without them. */
	raise(SIGKILL);
}
