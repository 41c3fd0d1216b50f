/* A format that a project defines under "reports" in refail.json. */
#pragma once

#include "analyze/logs/rules/format.h"
#include "base/error.h"
#include "base/strv.h"

#define KIND_REPORT "report"

struct own_format {
	struct format format; /* it points into the two below */
	struct {
		VEC_OF(struct format_rule);
	} rules;
	struct strv texts;
};

struct own_formats {
	VEC_OF(struct own_format);
};

/* Both take one key of the report's object, which starts out zeroed. A list is given by item. */
int own_format_set_text(struct own_format *own, const char *key, const char *text,
			struct error *err);
int own_format_set_number(struct own_format *own, const char *key, int64_t number,
			  struct error *err);
/* Checks that nothing is missing, and makes `format` ready for use. */
int own_format_finish(struct own_format *own, struct error *err);
void own_formats_release(struct own_formats *formats);
