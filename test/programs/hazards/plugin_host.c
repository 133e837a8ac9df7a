/* A C program that loads each plug-in by its bare name, through RUNPATH, runs it and unloads it. */
#include "common.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		CHECK(plugin);
		void (*run)(void) = dlsym(plugin, "run");
		run();
		dlclose(plugin);
	}
	return 0;
}
