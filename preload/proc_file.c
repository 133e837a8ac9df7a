#include "proc_file.h"

#include "system.h"
#include "text.h"

/* Reads the whole numbers at the start of a file. Returns how many it found. */
static size_t read_numbers(int fd, int64_t *numbers, size_t capacity)
{
	char text[96] = "";
	size_t count = 0;

	system_call(SYS_pread64, fd, text, sizeof text - 1, 0);
	for (const char *at = text; *at && count < capacity; at++) {
		if (*at < '0' || *at > '9')
			continue;
		int64_t sign = at > text && at[-1] == '-' ? -1 : 1, number = 0;
		for (; *at >= '0' && *at <= '9'; at++)
			number = number * 10 + (*at - '0');
		numbers[count++] = sign * number;
		at--;
	}
	return count;
}

int proc_open_schedstat(uint32_t tid)
{
	char path[64] = "/proc/self/task/";
	text_append_number(path, sizeof path, tid);
	text_append(path, sizeof path, "/schedstat");
	return (int)system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

bool proc_read_run_queue_ns(int schedstat_fd, uint64_t *ns)
{
	int64_t fields[3];
	/* A kernel that keeps no such figures prints zeros, even for the number of time slices. */
	if (read_numbers(schedstat_fd, fields, 3) != 3 || fields[2] == 0)
		return false;
	*ns = (uint64_t)fields[1];
	return true;
}

int64_t proc_monotonic_offset(void)
{
	int64_t offset[2] = {0};
	long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/timens_offsets",
			      O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		read_numbers((int)fd, offset, 2);
		system_call(SYS_close, fd);
	}
	return offset[0] * 1000000000 + offset[1];
}
