/* Capabilities, as the hexadecimal masks of /proc/PID/status, and the no_new_privs flag. */
#include <inttypes.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include "base/text.h"
#include "capture/conditions/rows.h"

#define BIT(capability) (UINT64_C(1) << (capability))

struct powers {
	uint64_t effective;
	uint64_t bounding;
	bool no_new_privs;
};

static cap_value_t capability_count(void)
{
	return MIN_OF(cap_max_bits(), 64);
}

static struct powers own_powers(void)
{
	struct powers powers = { .no_new_privs = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 };
	cap_t process = cap_get_proc();

	for (cap_value_t i = 0; i < capability_count(); i++) {
		cap_flag_value_t flag = CAP_CLEAR;

		cap_get_flag(process, i, CAP_EFFECTIVE, &flag);
		powers.effective |= flag == CAP_SET ? BIT(i) : 0;
		powers.bounding |= cap_get_bound(i) > 0 ? BIT(i) : 0;
	}
	cap_free(process);
	return powers;
}

static json_t *to_json(const struct powers *powers)
{
	return json_pack("{s:o, s:o, s:s}", "effective",
			 json_sprintf("%016" PRIx64, powers->effective), "bounding",
			 json_sprintf("%016" PRIx64, powers->bounding), "no_new_privs",
			 powers->no_new_privs ? "1" : "0");
}

static struct powers from_json(const json_t *json)
{
	const char *effective = json_get_string(json, "effective");
	const char *bounding = json_get_string(json, "bounding");

	return (struct powers){
		.effective = effective ? strtoull(effective, NULL, 16) : UINT64_MAX,
		.bounding = bounding ? strtoull(bounding, NULL, 16) : UINT64_MAX,
		.no_new_privs = str_equal(json_get_string(json, "no_new_privs"), "1"),
	};
}

json_t *capabilities_capture(void)
{
	struct powers own = own_powers();

	return to_json(&own);
}

json_t *capabilities_fit(const json_t *wanted, const json_t *all)
{
	cleanup_free char *uid = xasprintf("%u", geteuid());
	struct powers asked = from_json(wanted);
	struct powers powers = own_powers();

	powers.no_new_privs |= asked.no_new_privs;
	/* The root of a new user namespace starts with every capability. */
	if (ids_need_root(all)) {
		powers.bounding = asked.bounding & (UINT64_MAX >> (64 - capability_count()));
		powers.effective = asked.effective & powers.bounding;
	}
	/* Root without its powers could not even enter the folders of the user who recorded. */
	if ((powers.effective & BIT(CAP_SETPCAP)) &&
	    str_equal(conditions_get(all, "ids.uid"), uid)) {
		powers.bounding &= asked.bounding;
		powers.effective &= asked.effective & powers.bounding;
	}
	return to_json(&powers);
}

/* Exec gives root its whole bounding set, and anyone else the ambient set. */
static int pass_through_exec(const struct powers *powers)
{
	bool by_being_root = geteuid() == 0 && powers->effective == powers->bounding;

	if (geteuid() == 0 && !by_being_root &&
	    cap_set_secbits(cap_get_secbits() | SECBIT_NOROOT) < 0)
		return -errno;
	cap_iab_t sets = cap_iab_init();

	for (cap_value_t i = 0; i < capability_count(); i++) {
		if (!by_being_root && (powers->effective & BIT(i)))
			cap_iab_set_vector(sets, CAP_IAB_AMB, i, CAP_SET);
		if (!(powers->bounding & BIT(i)))
			cap_iab_set_vector(sets, CAP_IAB_BOUND, i, CAP_SET);
	}
	int r = cap_iab_set_proc(sets) < 0 ? -errno : 0;

	cap_free(sets);
	return r;
}

int capabilities_apply(const json_t *capabilities, struct error *err)
{
	struct powers powers = from_json(capabilities);
	struct powers own = own_powers();
	bool differs = powers.effective != own.effective || powers.bounding != own.bounding;
	int r = differs && (own.effective & BIT(CAP_SETPCAP)) ? pass_through_exec(&powers) : 0;

	if (r == 0 && powers.no_new_privs && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		r = -errno;
	return r < 0 ? error_set(err, -r, "cannot drop capabilities") : 0;
}
