#include "record/pid_namespace.h"

#include "record/machine.h"

#include <sys/stat.h>

/* Above PID_MAX_LIMIT. */
#define UNUSED_ID (UINT32_C(1) << 30)

uint64_t pid_namespace_of(const char *process)
{
	g_autofree char *path = g_strdup_printf("/proc/%s/ns/pid", process);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The last number of the NSpid line is the id in the innermost namespace. */
static uint32_t innermost_id(const char *folder, const char *id)
{
	g_autofree char *status = machine_read("%s/%s/status", folder, id);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;

	if (!line)
		return 0;
	*strchrnul(line + 1, '\n') = '\0';
	const char *last = strrchr(line, '\t');
	return last ? (uint32_t)g_ascii_strtoull(last, NULL, 10) : 0;
}

static uint32_t find(const char *folder, uint64_t namespace, uint32_t inner_id)
{
	g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);

	for (const char *id; entries && (id = g_dir_read_name(entries));)
		if (g_ascii_isdigit(*id) && pid_namespace_of(id) == namespace &&
		    innermost_id(folder, id) == inner_id)
			return (uint32_t)g_ascii_strtoull(id, NULL, 10);
	return inner_id | UNUSED_ID;
}

void pid_namespace_translate(uint64_t namespace, uint32_t *pid, uint32_t *tid)
{
	*pid = find("/proc", namespace, *pid);
	g_autofree char *threads = g_strdup_printf("/proc/%u/task", *pid);
	*tid = find(threads, namespace, *tid);
}
