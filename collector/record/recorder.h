/*
 * The collector: it drains the rings and the kernel's streams, merges them by time, and writes
 * the trace. There is one in a process, which takes SIGIO for it.
 */
#pragma once

#include "record/recorder_options.h"
#include "record/settings/settings.h"
#include "trace/trace.h"
#include "trace/writer.h"

struct recorder;
struct translator;

struct recorder *recorder_new(const struct settings *settings,
			      const struct recorder_options *options, GError **error);
/* The value of SESSION_VARIABLE that lets a process join. */
const char *recorder_session(const struct recorder *recorder);
/* Sends that, and the shared memory, to a library that is waiting on `socket`. */
void recorder_admit(const struct recorder *recorder, int socket);

/* Sleeps until there is work or a signal, and does it. False once the recording is over. */
bool recorder_step(struct recorder *recorder);
/* Makes a recorder_step() that is about to sleep return. Safe in a signal handler. */
void recorder_interrupt(void);

/* The same for another thread, and also once the step sleeps. */
void recorder_wake(struct recorder *recorder);
/* Whether all that happened before the last step has been taken in. */
bool recorder_has_caught_up(const struct recorder *recorder);
/* "nginx (pid 4242) and 3 more": the live processes. The caller frees it. */
char *recorder_describe_processes(const struct recorder *recorder);
/* If the recording is over before its time, a line to show at once; else NULL. */
const char *recorder_trouble(const struct recorder *recorder);
const char *recorder_path(const struct recorder *recorder);
/* What recorder_finish() will store. */
struct run *recorder_run(struct recorder *recorder);

/* Finishes the trace and frees the recorder. *closing_line is for the user; NULL for none. */
MUST_CHECK bool recorder_finish(struct recorder *recorder, char **closing_line);
/* Frees it and leaves no file. */
void recorder_discard(struct recorder *recorder);

/* For tests that make up the records of a ring. */
struct translator *recorder_translator(struct recorder *recorder);
