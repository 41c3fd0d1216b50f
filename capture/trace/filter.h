/* The seccomp filter that sends chosen system calls to a listener. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

struct filter_rule {
	const char *syscall;
	/* A call goes free if it has one of these bits in argument `flags_argument`. */
	uint32_t unless_flags;
	unsigned flags_argument;
	/* Or else it goes free unless that argument has one of these bits. */
	uint32_t only_flags;
	/* Or else it goes free unless that argument is one of these values, which end with 0. */
	const uint32_t *only_values;
};

/* Whether the rule by itself would trap a call with these arguments. */
bool filter_rule_applies(const struct filter_rule *rule, const uint64_t arguments[6]);

struct filter_rules {
	VEC_OF(struct filter_rule);
};

/* Makes the BPF program, for this machine and its 32-bit sibling. Unknown names are left out. */
int filter_compile(const struct filter_rules *rules, struct buf *program, struct error *err);

/*
 * For a child: takes on the program, and sends its listener or the reason for a refusal through
 * `socket`. Returns the listener, which closes on exec, or that reason as -errno.
 */
int filter_install(const struct buf *program, int socket);
/* Sends a copy of the listener, or word that there is none if it is negative. */
void filter_send(int socket, int listener);
/* The other end of both. Returns the listener. */
int filter_receive(int socket, bool *ret_no_new_privs, struct error *err);

/* 1 if some architecture has a system call of this name, else 0; or an error. */
int syscall_exists(const char *name, struct error *err);
/* Whether a trapped call is of this program's own architecture, and not of its sibling. */
bool syscall_is_native(uint32_t arch);
/* The name of a trapped call, or NULL. The caller frees it. */
char *syscall_name(uint32_t arch, int number);
char *native_syscall_name(int number);

/* Whether a child of this process can have its system calls trapped. */
int notify_probe(struct error *err);
/* Whether the kernel is so new that any listener it grants will work. It costs no process. */
bool notify_is_recent(void);
