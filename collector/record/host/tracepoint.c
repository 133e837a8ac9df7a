#include "record/host/tracepoint.h"

#include "record/host/machine.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FORMAT "/events/sched/%s/format"

/* Newer than some headers; the same on every architecture. */
enum {
	FSOPEN = 430,
	FSCONFIG = 431,
	FSMOUNT = 432,
	CREATE_SUPERBLOCK = 6,
	CLOSE_ON_EXEC = 1,
};

/* A mount that is attached nowhere, so that nobody else sees it. */
static char *read_from_own_mount(const char *name)
{
	int context = machine_has_capability(CAP_SYS_ADMIN)
			      ? (int)syscall(FSOPEN, "tracefs", CLOSE_ON_EXEC)
			      : -1;

	if (context < 0)
		return NULL;
	syscall(FSCONFIG, context, CREATE_SUPERBLOCK, NULL, NULL, 0);
	int root = (int)syscall(FSMOUNT, context, CLOSE_ON_EXEC, 0);
	char *format = machine_read("/proc/self/fd/%d" FORMAT, root, name);
	if (root >= 0)
		close(root);
	close(context);
	return format;
}

static char *read_format(const char *name)
{
	char *format = machine_read("/sys/kernel/tracing" FORMAT, name);

	format = format ?: machine_read("/sys/kernel/debug/tracing" FORMAT, name);
	return format ?: read_from_own_mount(name);
}

bool tracepoint_find(const char *name, const char *field, struct tracepoint *tracepoint)
{
	static const char id_label[] = "\nID: ";
	g_autofree char *format = read_format(name);
	g_autofree char *field_label = g_strdup_printf(" %s;\toffset:", field);
	const char *id = format ? strstr(format, id_label) : NULL,
		   *offset = format ? strstr(format, field_label) : NULL;

	if (id && offset)
		*tracepoint = (struct tracepoint){
			g_ascii_strtoull(id + strlen(id_label), NULL, 10),
			(uint32_t)g_ascii_strtoull(offset + strlen(field_label), NULL, 10)};
	return id && offset;
}
