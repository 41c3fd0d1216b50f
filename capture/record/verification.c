#include "capture/record/verification.h"

static const struct field verification_fields[] = {
	PRESENCE_FIELD(struct verification, is_present),
	FIELD(struct verification, verdict, "verdict"),
	FIELD(struct verification, is_self_contained, "self_contained"),
	OPTIONAL_FIELD(struct verification, lacks, "lacks"),
	OPTIONAL_FIELD(struct verification, watched_seconds, "watched_seconds"),
	{ 0 },
};
const struct field_type verification_type = STRUCT_TYPE(struct verification, verification_fields);

const char *verification_containment(const struct verification *verification)
{
	if (verification->watched_seconds > 0)
		return "only its start was watched";
	return verification->is_self_contained ? "self-contained" : "not self-contained";
}

char *verification_describe(const struct verification *verification)
{
	if (!verification->is_present || !verification->verdict)
		return NULL;
	return xasprintf("%s, %s", verification->verdict, verification_containment(verification));
}
