#include "base/interrupts.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

/* Paraver has one for each counter. */
static const char *volatile unfinished[128];

static void remove_unfinished(int signal_number)
{
	for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++)
		if (unfinished[i])
			unlink(unfinished[i]);
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static void replace_unfinished(const char *old, const char *new)
{
	for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
		if (unfinished[i] == old) {
			unfinished[i] = new;
			return;
		}
	}
}

void interrupts_remove(const char *path)
{
	static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

	replace_unfinished(NULL, path);
	for (size_t i = 0; i < G_N_ELEMENTS(interrupts); i++) {
		struct sigaction action;
		if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
			signal(interrupts[i],
			       interrupts[i] == SIGXFSZ ? SIG_IGN : remove_unfinished);
	}
}

void interrupts_forget(const char *path)
{
	replace_unfinished(path, NULL);
}
