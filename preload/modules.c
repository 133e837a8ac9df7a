#include "modules.h"

#include "log.h"
#include "stack.h"

#include <fcntl.h>
#include <link.h>

static int log_module(struct dl_phdr_info *module, size_t size, void *thread)
{
	struct thread *self = thread;
	char *path = (char *)self->scratch;
	(void)size;

	for (size_t i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == PT_TLS)
			stack_add_static_tls(module->dlpi_phdr[i].p_memsz +
					     module->dlpi_phdr[i].p_align);

	if (!module->dlpi_name[0]) {
		long length = system_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path,
					  RECORD_MAX_TEXT);
		if (length <= 0)
			return 0;
		path[length] = '\0';
	}
	log_text(self,
		 (struct record){
			 .kind = RECORD_MODULE, .time = ticks_now(), .object = module->dlpi_addr},
		 module->dlpi_name[0] ? module->dlpi_name : path);
	return 0;
}

void modules_log(struct thread *self)
{
	dl_iterate_phdr(log_module, self);
}
