/* What `pack` says of the file that it wrote. */
#pragma once

#include "capture/pack/random_values.h"

/* What several records have alike is listed once. A zeroed one is empty. */
struct pack_listing {
	struct strv records; /* their names, in a pack of several */
	json_t *files;
	json_t *values;
	struct strv left_out;
	struct map seen;
};

/* `name` is NULL for a pack of this record alone. */
void pack_listing_add_record(struct pack_listing *listing, const struct record *gathered,
			     const char *name, const struct strv *left_out);
void pack_listing_add_values(struct pack_listing *listing, const struct random_values *values,
			     bool withholds);
void pack_listing_release(struct pack_listing *listing);

void view_pack(const char *file, const struct pack_listing *listing, bool as_json);
