/* Installs a seccomp filter that gives the listed system calls one fate and all others another. */
#pragma once

#include "common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

static inline void install_filter(const int *calls, int count, unsigned listed, unsigned others)
{
	struct sock_filter code[64] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
	unsigned short length = 1;

	for (int i = 0; i < count; i++)
		code[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i],
							      count - i, 0);
	code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, others);
	code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, listed);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, code}) != 0)
		exit(NOT_HERE);
}
