/*
 * A writer holds a flock on its partial file. That tells a live recording's, which is left alone,
 * from one that a killed collector left, which is replaced.
 */
#include "trace/partial_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	NAME_ATTEMPTS = 100
};

static bool still_has_name(int folder, const char *name, int fd)
{
	struct stat named, opened;

	return fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(fd, &opened) == 0 &&
	       S_ISREG(opened.st_mode) && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

static void remove_if_abandoned(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return;
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 && still_has_name(folder, name, fd))
		unlinkat(folder, name, 0);
	close(fd);
}

static int claim(int folder, const char *name)
{
	remove_if_abandoned(folder, name);
	int fd = openat(folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;
	/* Until it is locked, another writer can take it for abandoned. */
	if ((flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
	    still_has_name(folder, name, fd))
		return fd;
	close(fd);
	errno = EEXIST;
	return -1;
}

static bool claim_free_name(struct partial_file *file, const char *name)
{
	for (int attempt = 1; attempt <= NAME_ATTEMPTS; attempt++) {
		g_autofree char *temporary =
			attempt == 1 ? g_strconcat(name, ".partial", NULL)
				     : g_strdup_printf("%s.%d.partial", name, attempt);

		file->fd = claim(file->folder, temporary);
		if (file->fd >= 0) {
			file->temporary = g_steal_pointer(&temporary);
			return true;
		}
		if (errno != EEXIST)
			break;
	}
	return false;
}

/* These lead to a descriptor, even where that is a regular file: their names are not ours. */
static bool names_descriptor(const char *path)
{
	return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
	       g_str_has_prefix(path, "/proc/self/fd/");
}

static bool open_in_place(struct partial_file *file)
{
	/* Without O_NONBLOCK, a pipe that nobody reads would hang here. */
	file->fd = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	return file->fd >= 0 && fcntl(file->fd, F_SETFL, 0) == 0;
}

/* Finds now what would stop the rename at the end. */
static bool may_replace(const struct partial_file *file)
{
	struct stat old, folder;
	uid_t user = geteuid();

	if (fstatat(file->folder, file->name, &old, AT_SYMLINK_NOFOLLOW) < 0 ||
	    fstat(file->folder, &folder) < 0)
		return errno == ENOENT;
	errno = EPERM;
	if (folder.st_mode & S_ISVTX && user != 0 && user != old.st_uid && user != folder.st_uid)
		return false;
	return !S_ISREG(old.st_mode) || faccessat(file->folder, file->name, W_OK, 0) == 0;
}

static bool create(struct partial_file *file)
{
	g_autofree char *folder = g_path_get_dirname(file->path);
	struct stat status;
	bool exists = stat(file->path, &status) == 0;

	if (!*file->path || g_str_has_suffix(file->path, "/") ||
	    (exists && S_ISDIR(status.st_mode))) {
		errno = *file->path ? EISDIR : ENOENT;
		return false;
	}
	if (exists && S_ISBLK(status.st_mode)) {
		errno = EPERM;
		return false;
	}
	if (exists && (!S_ISREG(status.st_mode) || names_descriptor(file->path)))
		return open_in_place(file);
	file->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return file->folder >= 0 && may_replace(file) && claim_free_name(file, file->name);
}

bool partial_file_create(struct partial_file *file, const char *path, GError **error)
{
	*file = (struct partial_file){
		.fd = -1,
		.folder = -1,
		.path = g_strdup(path),
		.name = g_path_get_basename(path),
	};
	if (create(file))
		return true;
	const char *cause = g_strerror(errno);
	partial_file_close(file, true);
	return fail(error, "cannot write %s: %s; choose another output", path, cause);
}

bool partial_file_create_sibling(const struct partial_file *file, struct partial_file *sibling)
{
	*sibling =
		(struct partial_file){.fd = -1, .folder = fcntl(file->folder, F_DUPFD_CLOEXEC, 0)};
	return sibling->folder >= 0 && claim_free_name(sibling, file->name);
}

bool partial_file_replace(struct partial_file *file, struct partial_file *sibling)
{
	if (renameat(file->folder, sibling->temporary, file->folder, file->temporary) < 0)
		return false;
	int old = file->fd;
	file->fd = sibling->fd;
	sibling->fd = old;
	partial_file_close(sibling, false);
	return true;
}

bool partial_file_publish(struct partial_file *file)
{
	if (!file->temporary)
		return true;
	/* NFS reports a failed write on close. Closing a copy keeps the lock. */
	int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if ((copy >= 0 && close(copy) < 0) ||
	    renameat(file->folder, file->temporary, file->folder, file->name) < 0)
		return false;
	g_clear_pointer(&file->temporary, g_free);
	return true;
}

char *partial_file_describe(const struct partial_file *file)
{
	return g_strconcat(file->path, file->temporary ? file->temporary + strlen(file->name) : "",
			   NULL);
}

void partial_file_close(struct partial_file *file, bool remove)
{
	if (remove && file->temporary)
		unlinkat(file->folder, file->temporary, 0);
	if (file->fd >= 0)
		close(file->fd);
	if (file->folder >= 0)
		close(file->folder);
	g_free(file->path);
	g_free(file->name);
	g_free(file->temporary);
	*file = (struct partial_file){.fd = -1, .folder = -1};
}
