/*
 * stdio reaches the kernel without passing through read() or write(). Wrapping fread, printf and
 * their hundred relatives would slow every putc, and still not tell when a buffer is flushed. But
 * each stream does its I/O through a table of functions in libc, so we put ours there.
 */
#include "endpoints.h"
#include "io_wait.h"
#include "symbol_lookup.h"
#include "wait.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>

int __cxa_atexit(void (*function)(void *), void *argument, void *library);

/* A run of glibc's struct _IO_jump_t, unchanged since version 2.1. */
struct stream_functions {
	ssize_t (*read)(FILE *stream, void *to, ssize_t size);
	ssize_t (*write)(FILE *stream, const void *from, ssize_t size);
	void *seek;
	int (*close)(FILE *stream);
};

struct range {
	uintptr_t begin, end;
};

/* The tables for narrow, wide and popen's streams are within this of one another. */
enum {
	TABLE_SPREAD = 4096
};

static struct stream_functions original;
static const FILE *standard_output;

static ssize_t stream_read(FILE *stream, void *to, ssize_t size)
{
	if (!group_is_on(GROUP_IO))
		return original.read(stream, to, size);
	struct io_call io = {.call = CALL_read, .endpoint = endpoint_of(stream->_fileno, CALLER)};
	uint32_t ticket = wait_begin_io(&io, CALLER);
	ssize_t status = original.read(stream, to, size);
	wait_end_io(ticket, &io, result_of_status(status), status);
	return status;
}

static ssize_t stream_write(FILE *stream, const void *from, ssize_t size)
{
	if (!group_is_on(GROUP_IO))
		return original.write(stream, from, size);
	struct io_call io = {.call = CALL_write,
			     .sends = true,
			     .endpoint = endpoint_of(stream->_fileno, CALLER),
			     .offered = (uint64_t)size};
	uint32_t ticket = wait_begin_io(&io, CALLER);
	ssize_t written = original.write(stream, from, size);
	wait_end_io(ticket, &io, result_of_status(written < size ? -1 : 0), written);
	return written;
}

static int stream_close(FILE *stream)
{
	int fd = stream->_fileno;
	uint64_t id = endpoint_closing(fd, CALLER);
	int status = original.close(stream);

	endpoint_closed(fd, id);
	return status;
}

/* libc flushes after all exit handlers have run, and by then we have left the recording. */
static void log_last_flush(void *unused)
{
	(void)unused;
	const FILE *output = standard_output;
	ptrdiff_t pending = output->_IO_write_ptr - output->_IO_write_base;

	if (pending > 0 && group_is_on(GROUP_IO))
		endpoint_log_transfer(CALL_write, endpoint_of(output->_fileno, CALLER), ACTION_SEND,
				      (uint64_t)pending, CALLER);
}

struct segments {
	uintptr_t address;
	struct range loaded, protected;
};

static int find_segments(struct dl_phdr_info *module, size_t size, void *context)
{
	struct segments *segments = context;

	(void)size;
	segments->protected = (struct range){0};
	for (size_t i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &module->dlpi_phdr[i];
		uintptr_t begin = module->dlpi_addr + header->p_vaddr;
		struct range range = {begin, begin + header->p_memsz};

		if (header->p_type == PT_GNU_RELRO)
			segments->protected = range;
		else if (header->p_type == PT_LOAD && header->p_flags & PF_W &&
			 segments->address >= range.begin && segments->address < range.end)
			segments->loaded = range;
	}
	return segments->loaded.end != 0;
}

static void replace_functions(struct range searched)
{
	for (uintptr_t at = searched.begin; at + sizeof original <= searched.end; at += 8) {
		struct stream_functions *table = (struct stream_functions *)at;

		if (table->read != original.read || table->write != original.write)
			continue;
		table->read = stream_read;
		table->write = stream_write;
		if (table->close == original.close)
			table->close = stream_close;
	}
}

/* Where anything is not as expected, stdio stays as it is and its blocking goes unexplained. */
__attribute__((constructor)) static void hook_streams(void)
{
	if (!thread_current(GROUP_IO))
		return;
	uintptr_t table = (uintptr_t)symbol_lookup_in_libc("_IO_file_jumps");
	struct segments segments = {.address = table};

	original.read = symbol_lookup_in_libc("_IO_file_read");
	original.write = symbol_lookup_in_libc("_IO_file_write");
	original.close = symbol_lookup_in_libc("_IO_file_close");
	if (!table || !original.read || !original.write ||
	    !dl_iterate_phdr(find_segments, &segments))
		return;

	struct range searched = {table - TABLE_SPREAD, table + TABLE_SPREAD};
	if (searched.begin < segments.loaded.begin)
		searched.begin = (segments.loaded.begin + 7) & ~(uintptr_t)7;
	if (searched.end > segments.loaded.end)
		searched.end = segments.loaded.end;

	/* The loader has made these whole pages read-only. */
	uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
	uintptr_t first = segments.protected.begin & page_mask;
	uintptr_t bytes = (segments.protected.end & page_mask) - first;
	if (system_call(SYS_mprotect, first, bytes, PROT_READ | PROT_WRITE) < 0)
		return;
	replace_functions(searched);
	system_call(SYS_mprotect, first, bytes, PROT_READ);
	/* libc's own, which is never freed, whatever the program makes `stdout` point to. */
	standard_output = symbol_lookup_in_libc("_IO_2_1_stdout_");
	if (standard_output)
		__cxa_atexit(log_last_flush, NULL, NULL);
}
