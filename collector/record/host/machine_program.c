/* Tells from a program's file whether the preload will see into it. */
#include "record/host/machine.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#endif

#define UNSEEN "its locks and waits are only sampled, and it has no counters"

enum {
	MOST_INTERPRETERS = 4, /* as in the kernel */
};

static bool is_go(Elf *elf)
{
	size_t names;
	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		if (g_strcmp0(name, ".go.buildinfo") == 0 ||
		    g_strcmp0(name, ".note.go.buildid") == 0)
			return true;
	}
	return false;
}

/* The dynamic loader that it asks for, or NULL. */
static char *find_loader(Elf *elf, int fd)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		char path[256] = "";
		if (segment.p_type == PT_INTERP &&
		    pread(fd, path, sizeof(path) - 1, (off_t)segment.p_offset) > 0)
			return g_strdup(path);
	}
	return NULL;
}

static const char *inspect_elf(Elf *elf, int fd, const char *path)
{
	GElf_Ehdr header;
	if (!elf || !gelf_getehdr(elf, &header))
		return NULL;
	if (header.e_machine != OWN_MACHINE || gelf_getclass(elf) != ELFCLASS64)
		return "is built for another architecture and cannot load libweft.so: " UNSEEN;
	if (is_go(elf))
		return "is a Go program, whose runtime bypasses libc: its goroutines, locks and "
		       "channels are not recorded. Go's own mutex and block profiles show them";

	g_autofree char *loader = find_loader(elf, fd);
	g_autofree char *name = g_path_get_basename(path);
	/* The loader asks for no loader, yet preloads into the program that it is given. */
	if (!loader && !g_str_has_prefix(name, "ld-") && strcmp(name, "ld.so") != 0)
		return "is statically linked and cannot load libweft.so: " UNSEEN
		       ". Link it dynamically to see all";
	if (loader && strstr(loader, "ld-musl"))
		return "uses musl, and libweft.so needs glibc: " UNSEEN;
	return NULL;
}

/* The loader ignores LD_PRELOAD only if starting the program really gains a privilege. */
static const char *inspect_privileges(const char *path, const struct stat *status)
{
	struct statvfs mount;
	if (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID))
		return NULL;
	if ((status->st_mode & S_ISUID) && status->st_uid != getuid())
		return "is setuid, so the loader ignores LD_PRELOAD: " UNSEEN
		       ". Run it as its owner to see them";
	if ((status->st_mode & S_ISGID) && (status->st_mode & S_IXGRP) &&
	    status->st_gid != getgid())
		return "is setgid, so the loader ignores LD_PRELOAD: " UNSEEN
		       ". Run it in its own group to see them";
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities, so the loader ignores LD_PRELOAD: " UNSEEN
		       ". Run it as root, or run a copy, to see them";
	return NULL;
}

static char *find_interpreter(int fd)
{
	char line[256] = "";
	if (pread(fd, line, sizeof(line) - 1, 0) < 2 || !g_str_has_prefix(line, "#!"))
		return NULL;
	const char *start = line + 2 + strspn(line + 2, " \t");
	return g_strndup(start, strcspn(start, " \t\n"));
}

static char *inspect(const char *path, int depth)
{
	struct stat status;
	if (depth > MOST_INTERPRETERS || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	/* A program can be executable without being readable. */
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	g_autofree char *interpreter = fd < 0 ? NULL : find_interpreter(fd);
	const char *problem = interpreter ? NULL : inspect_privileges(path, &status);

	if (fd >= 0 && !interpreter && !problem) {
		elf_version(EV_CURRENT);
		Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
		problem = inspect_elf(elf, fd, path);
		elf_end(elf);
	}
	if (fd >= 0)
		close(fd);
	if (interpreter)
		return inspect(interpreter, depth + 1);
	g_autofree char *name = g_utf8_make_valid(path, -1);
	return problem ? g_strdup_printf("%s %s.", name, problem) : NULL;
}

char *machine_inspect_program(const char *path)
{
	g_autofree char *found = strchr(path, '/') ? g_strdup(path) : g_find_program_in_path(path);
	return found ? inspect(found, 0) : NULL;
}
