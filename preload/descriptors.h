/*
 * The descriptors that we keep: counters, or a thread's schedstat. They sit in the top eighth of
 * the program's limit, out of the way of its own. The program may still close or replace them,
 * so each is checked before it is used.
 */
#pragma once

#include "thread.h"

void descriptors_prepare(void);
bool descriptors_have_room(uint32_t count);
/* Moves `fd` up and closes the original. On failure the result's fd is 0. */
struct owned_fd descriptor_keep(int fd);
bool descriptor_is_ours(struct owned_fd owned);
void descriptor_close(struct owned_fd *owned);
/* In a forked child: all of them are the parent's. */
void descriptors_close_all(void);
