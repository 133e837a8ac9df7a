#include "descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
	/* The kernel's table reaches to the highest open number, and every fork copies it. */
	HIGHEST_FD = 32768,
	LOWEST_USEFUL_LIMIT = 64,
};

static int first_fd, fd_count;
static uint64_t ids[HIGHEST_FD];
static _Atomic uint32_t kept_count;

void descriptors_prepare(void)
{
	struct rlimit limit = {0};
	system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
	int end = limit.rlim_cur < HIGHEST_FD ? (int)limit.rlim_cur : HIGHEST_FD;
	fd_count = end < LOWEST_USEFUL_LIMIT ? 0 : end / 8;
	first_fd = end - fd_count;
}

/* Relaxed, here and below: the count only saves opening what could not be kept. */
bool descriptors_have_room(uint32_t count)
{
	return atomic_load_explicit(&kept_count, memory_order_relaxed) + count <=
	       (uint32_t)fd_count;
}

/* A counter has an id of its own; a file is known by its inode. */
static uint64_t identify(int fd)
{
	struct stat status = {0};
	uint64_t id = 0;

	if (recording.settings.counters.event_count &&
	    system_call(SYS_ioctl, fd, PERF_EVENT_IOC_ID, &id) == 0)
		return id;
	if (!recording.settings.has_switches && system_call(SYS_fstat, fd, &status) == 0)
		return status.st_ino ^ status.st_dev << 32;
	return 0;
}

struct owned_fd descriptor_keep(int fd)
{
	int high = (int)system_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first_fd);

	/* The program has lowered its limit, as memcached does. */
	if (high == -EINVAL) {
		descriptors_prepare();
		high = (int)system_call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, first_fd);
	}
	system_call(SYS_close, fd);
	if (high >= first_fd + fd_count)
		system_call(SYS_close, high);
	if (high < 0 || high >= first_fd + fd_count)
		return (struct owned_fd){0};
	atomic_fetch_add_explicit(&kept_count, 1, memory_order_relaxed);
	return (struct owned_fd){high, ids[high] = identify(high)};
}

bool descriptor_is_ours(struct owned_fd owned)
{
	return owned.fd && owned.id && !recording.sandboxed && identify(owned.fd) == owned.id;
}

void descriptor_close(struct owned_fd *owned)
{
	if (descriptor_is_ours(*owned)) {
		ids[owned->fd] = 0;
		system_call(SYS_close, owned->fd);
	}
	if (owned->fd)
		atomic_fetch_sub_explicit(&kept_count, 1, memory_order_relaxed);
	owned->fd = 0;
}

void descriptors_close_all(void)
{
	for (int fd = first_fd;
	     fd < HIGHEST_FD && atomic_load_explicit(&kept_count, memory_order_relaxed); fd++)
		if (ids[fd])
			descriptor_close(&(struct owned_fd){fd, ids[fd]});
	atomic_store_explicit(&kept_count, 0, memory_order_relaxed);
}
