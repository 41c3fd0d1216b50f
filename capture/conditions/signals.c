/*
 * Ignored and blocked signals, which both survive exec. The system calls are made directly,
 * because glibc hides the two signals that it uses itself.
 */
#include <signal.h>
#include <sys/syscall.h>

#include "base/signal_name.h"
#include "base/text.h"
#include "capture/conditions/rows.h"

#ifdef __mips__
#error "MIPS lays out struct sigaction differently, and has 128 signals"
#endif

#define LAST_SIGNAL 64
#define WORD_BITS (8 * sizeof(long))

struct kernel_action {
	void (*handler)(int);
	unsigned long rest[8]; /* flags, restorer and mask, all zero here */
};

struct kernel_mask {
	unsigned long words[LAST_SIGNAL / WORD_BITS];
};

/*
 * The signals that this process is known not to ignore: bit n-1 for signal n. refail itself only
 * ever ignores the two that its own writes raise, and exec resets every handler.
 */
static uint64_t known_default;

static unsigned long *word_of(struct kernel_mask *mask, int number, unsigned long *ret_bit)
{
	*ret_bit = 1UL << ((size_t)(number - 1) % WORD_BITS);
	return &mask->words[(size_t)(number - 1) / WORD_BITS];
}

json_t *signals_capture(void)
{
	static const char *const states[] = { NULL, "ignored", "blocked", "ignored,blocked" };
	json_t *signals = json_object();
	struct kernel_mask mask = { 0 };

	syscall(SYS_rt_sigprocmask, SIG_SETMASK, NULL, &mask, sizeof(mask));
	for (int number = 1; number <= LAST_SIGNAL; number++) {
		struct kernel_action action = { 0 };
		unsigned long bit;
		const unsigned long *word = word_of(&mask, number, &bit);

		syscall(SYS_rt_sigaction, number, NULL, &action, sizeof(mask));
		const char *state = states[(action.handler == SIG_IGN) + (*word & bit ? 2 : 0)];

		if (action.handler != SIG_IGN && number != SIGPIPE && number != SIGXFSZ)
			known_default |= UINT64_C(1) << (number - 1);
		if (state) {
			cleanup_free char *name = signal_name(number);

			json_set(signals, name, json_string(state));
		}
	}
	return signals;
}

int signals_apply(const json_t *signals, struct error *err)
{
	bool ignored[LAST_SIGNAL + 1] = { false };
	struct kernel_mask mask = { 0 };
	const char *name;
	json_t *state;

	json_object_foreach((json_t *)signals, name, state) {
		int number = signal_from_name(name);
		unsigned long bit;

		if (number == 0 || number > LAST_SIGNAL || !json_is_string(state))
			continue;
		unsigned long *word = word_of(&mask, number, &bit);

		ignored[number] = strstr(json_string_value(state), "ignored");
		*word |= strstr(json_string_value(state), "blocked") ? bit : 0;
	}
	for (int number = 1; number <= LAST_SIGNAL; number++) {
		struct kernel_action action = { .handler = ignored[number] ? SIG_IGN : SIG_DFL };

		if (!ignored[number] && (known_default >> (number - 1) & 1))
			continue;
		/* This fails only for SIGKILL and SIGSTOP. */
		syscall(SYS_rt_sigaction, number, &action, NULL, sizeof(mask));
	}
	if (syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask)) < 0)
		return error_set(err, errno, "cannot set the signal mask");
	return 0;
}
