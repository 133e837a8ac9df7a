#include "record/settings/run_description.h"

#include "record/host/machine.h"

struct run *run_describe(const struct settings *settings, char **command, pid_t pid)
{
	struct run *run = run_new();
	struct run_host host = {0};

	g_strfreev(run->command);
	run->command = arguments_keep(command, settings->arguments);
	run->arguments = settings->arguments;
	g_free(run->weft_version);
	run->weft_version = g_strdup(WEFT_VERSION);
	run->groups = settings->groups;
	/* The order of locks cannot be told from counts. */
	run->logs_everything =
		settings->log_everything || settings->groups & GROUP_BIT(GROUP_ORDER);
	run->sample_hz = settings->groups & GROUP_BIT(GROUP_SAMPLE) ? settings->sample_hz : 0;
	machine_describe(pid, &host);
	machine_warn_of_old_kernel(run);
	g_array_append_val(run->hosts, host);
	return run;
}
