#include "base/proc_file.h"

char *proc_file_shared(pid_t pid, const char *name, gsize *length)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);

	for (const char *tid; threads && (tid = g_dir_read_name(threads));) {
		g_autofree char *path = g_build_filename(folder, tid, name, NULL), *text = NULL;
		if (g_file_get_contents(path, &text, length, NULL) && *text)
			return g_steal_pointer(&text);
	}
	return NULL;
}
