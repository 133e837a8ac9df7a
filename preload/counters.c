#include "counters.h"

#include "counter_page.h"
#include "descriptors.h"

#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/un.h>

#define PAGE_REFUSED ((struct perf_event_mmap_page *)MAP_FAILED)

static void close_first(struct thread *thread, uint32_t count)
{
	/* Members before their leader, which would else make each a group of its own. */
	while (count--) {
		struct perf_event_mmap_page *page = thread->counter_pages[count];
		if (page && page != PAGE_REFUSED)
			system_call(SYS_munmap, page, getauxval(AT_PAGESZ));
		descriptor_close(&thread->counters[count]);
	}
}

/* Where the collector may not take copies, which outlive a kill. This never waits for it. */
static void send_to_collector(const struct thread *thread)
{
	const struct counter_plan *plan = &recording.settings.counters;
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	struct ucred peer = {.uid = (uid_t)-1};
	socklen_t peer_size = sizeof peer;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(COUNTER_MAX_EVENTS * sizeof(int))];
	} control = {{CMSG_LEN(plan->event_count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
	struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = control.header.cmsg_len};
	long socket =
		system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (socket < 0)
		return;
	memcpy(address.sun_path + 1, plan->socket_name, sizeof plan->socket_name);
	for (uint32_t i = 0; i < plan->event_count; i++)
		memcpy(CMSG_DATA(&control.header) + i * sizeof(int), &thread->counters[i].fd,
		       sizeof(int));
	system_call(SYS_connect, socket, &address, sizeof address);
	system_call(SYS_getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size);
	/* Anyone can take the name of a collector that has ended. */
	if (peer.uid == 0 || peer.uid == (uid_t)system_call(SYS_geteuid))
		system_call(SYS_sendmsg, socket, &message, MSG_NOSIGNAL);
	system_call(SYS_close, socket);
}

int counters_open(struct thread *thread)
{
	const struct counter_plan *plan = &recording.settings.counters;
	struct shared_slot *slot = thread->slot;
	int leader = -1;

	if (!descriptors_have_room(plan->event_count))
		return EMFILE;
	for (uint32_t i = 0; i < plan->event_count; i++) {
		struct perf_event_attr attributes = counter_event_attr(&plan->events[i]);
		bool leads = plan->events[i].group_size;
		/*
		 * A member that joins a running software group counts nothing until the next
		 * switch.
		 */
		attributes.disabled = plan->events[i].group_size > 1;
		long fd = system_call(SYS_perf_event_open, &attributes, thread->tid, -1,
				      leads ? -1 : leader, PERF_FLAG_FD_CLOEXEC);

		thread->counters[i] = fd < 0 ? (struct owned_fd){0} : descriptor_keep((int)fd);
		thread->counter_pages[i] = NULL;
		if (!thread->counters[i].fd) {
			close_first(thread, i);
			return fd < 0 ? (int)-fd : EMFILE;
		}
		if (leads)
			leader = thread->counters[i].fd;
	}
	for (uint32_t i = 0; i < plan->event_count; i++)
		if (plan->events[i].group_size > 1)
			system_call(SYS_ioctl, thread->counters[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	if (*plan->socket_name)
		send_to_collector(thread);
	/* Last, since the collector looks for them once it sees these. */
	for (uint32_t i = 0; i < plan->event_count; i++) {
		slot->counter_fds[i] = thread->counters[i].fd;
		slot->counter_ids[i] = thread->counters[i].id;
	}
	thread->has_counters = true;
	return 0;
}

void counters_close(struct thread *thread)
{
	if (thread->has_counters) {
		thread->has_counters = false;
		close_first(thread, recording.settings.counters.event_count);
	}
}

#ifdef __x86_64__
static uint64_t read_counter(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}

static bool read_group_in_user_space(struct thread *self, uint32_t first, uint32_t size,
				     uint64_t *values)
{
	for (uint32_t i = 0; i < size; i++) {
		struct perf_event_mmap_page **page = &self->counter_pages[first + i];
		struct counter_sample sample;

		if (recording.settings.counters.events[first + i].type == PERF_TYPE_SOFTWARE)
			return false;
		if (!*page && descriptor_is_ours(self->counters[first + i]))
			*page = mapping_or_null(system_call(SYS_mmap, 0, getauxval(AT_PAGESZ),
							    PROT_READ, MAP_SHARED,
							    self->counters[first + i].fd, 0));
		if (!*page)
			*page = PAGE_REFUSED;
		if (*page == PAGE_REFUSED ||
		    !counter_page_read(*page,
				       (struct counter_instructions){read_counter, cycles_now},
				       &sample))
			return false;
		if (i == 0) {
			values[0] = sample.enabled;
			values[1] = sample.running;
		}
		values[COUNTER_GROUP_TIMES + i] = sample.value;
	}
	return true;
}
#else
/* aarch64 offers it only where an administrator has turned it on. */
#define read_group_in_user_space(...) false
#endif

static bool read_group(struct owned_fd leader, uint32_t size, uint64_t *values)
{
	/* The kernel puts the number of events first. */
	size_t words = COUNTER_GROUP_TIMES + size;
	if (!descriptor_is_ours(leader) ||
	    system_call(SYS_read, leader.fd, values, (1 + words) * 8) != (long)(1 + words) * 8)
		return false;
	for (size_t i = 0; i < words; i++)
		values[i] = values[i + 1];
	return true;
}

size_t counters_read(struct thread *thread, bool often,
		     uint64_t values[static COUNTER_MAX_VALUES + 1])
{
	const struct counter_plan *plan = &recording.settings.counters;
	size_t length = 0;

	for (uint32_t first = 0; first < plan->event_count;) {
		uint32_t size = plan->events[first].group_size;
		if (!size || size > plan->event_count - first)
			return 0;
		if (!(often && !plan->is_hybrid &&
		      read_group_in_user_space(thread, first, size, values + length)) &&
		    !read_group(thread->counters[first], size, values + length))
			return 0;
		length += COUNTER_GROUP_TIMES + size;
		first += size;
	}
	return length;
}
