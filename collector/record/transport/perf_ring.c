#include "record/transport/perf_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* PERF_FORMAT_LOST, which older headers lack. */
#define FORMAT_LOST (1U << 4)

static int open_event(struct perf_event_attr *attributes, pid_t tid, int cpu)
{
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static int fd_at(const struct perf_ring *ring, guint index)
{
	return g_array_index(ring->fds, int, index);
}

int perf_ring_open(struct perf_ring *ring, struct perf_event_attr attributes, const GArray *tids,
		   int cpu)
{
	*ring = (struct perf_ring){.fds = g_array_new(FALSE, FALSE, sizeof(int))};
	attributes.read_format = FORMAT_LOST;
	for (guint i = 0; i < tids->len; i++) {
		int fd = open_event(&attributes, g_array_index(tids, pid_t, i), cpu);
		if (fd < 0 && errno == EINVAL) {
			attributes.read_format = 0;
			fd = open_event(&attributes, g_array_index(tids, pid_t, i), cpu);
		}
		if (fd >= 0)
			g_array_append_val(ring->fds, fd);
		else if (errno != ESRCH)
			return errno;
	}
	return ring->fds->len ? 0 : ESRCH;
}

bool perf_ring_map(struct perf_ring *ring, size_t bytes)
{
	void *page = mmap(NULL, (size_t)getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
			  fd_at(ring, 0), 0);

	if (page == MAP_FAILED)
		return false;
	ring->page = page;
	ring->bytes = bytes;
	perf_ring_share(ring, ring);
	return true;
}

void perf_ring_share(struct perf_ring *ring, const struct perf_ring *owner)
{
	for (guint i = ring == owner; i < ring->fds->len; i++)
		ioctl(fd_at(ring, i), PERF_EVENT_IOC_SET_OUTPUT, fd_at(owner, 0));
}

bool perf_ring_filter(struct perf_ring *ring, const char *filter)
{
	for (guint i = 0; i < ring->fds->len; i++)
		if (ioctl(fd_at(ring, i), PERF_EVENT_IOC_SET_FILTER, filter) != 0)
			return false;
	return true;
}

void perf_ring_signal_when_filling(struct perf_ring *ring)
{
	for (guint i = 0; ring->fds && i < ring->fds->len; i++) {
		fcntl(fd_at(ring, i), F_SETOWN, getpid());
		fcntl(fd_at(ring, i), F_SETFL, O_ASYNC);
	}
}

void perf_ring_enable(struct perf_ring *ring, bool enabled)
{
	for (guint i = 0; ring->fds && i < ring->fds->len; i++)
		ioctl(fd_at(ring, i), enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->page)
		munmap(g_steal_pointer(&ring->page), (size_t)getpagesize() + ring->bytes);
	for (guint i = 0; ring->fds && i < ring->fds->len; i++)
		close(fd_at(ring, i));
	g_clear_pointer(&ring->fds, g_array_unref);
}

bool perf_ring_drain(struct perf_ring *ring,
		     void (*take)(void *context, const struct perf_event_header *record),
		     void *context)
{
	static uint64_t joined[(UINT16_MAX + 1) / 8];

	if (!ring->page)
		return false;
	const unsigned char *data = (unsigned char *)ring->page + getpagesize();
	/* Acquire: the kernel has written all that is below the head. */
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);

	uint64_t start = ring->page->data_tail, largest = 0;

	for (uint64_t tail = start; tail < head;) {
		size_t offset = tail & (ring->bytes - 1), to_end = ring->bytes - offset;
		const struct perf_event_header *record = (const void *)(data + offset);
		size_t size = record->size;
		if (size < sizeof *record)
			break;
		if (size > to_end) {
			memcpy(mempcpy(joined, record, to_end), data, size - to_end);
			record = (const void *)joined;
		}
		take(context, record);
		tail += size;
		largest = MAX(largest, size);
	}
	/* Release: we are done reading before the kernel writes there again. */
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
	/* It has gone on filling while we read. Relaxed: no record is read by this. */
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED);
	return head - start + 2 * largest >= ring->bytes;
}

bool perf_ring_count_dropped(const struct perf_ring *ring, uint64_t *count)
{
	for (guint i = 0; ring->fds && i < ring->fds->len; i++) {
		uint64_t value_and_lost[2];
		if (read(fd_at(ring, i), value_and_lost, sizeof value_and_lost) !=
		    sizeof value_and_lost)
			return false;
		*count += value_and_lost[1];
	}
	return true;
}
