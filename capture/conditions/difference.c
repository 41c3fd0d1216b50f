#include "capture/conditions/difference.h"

struct difference *differences_add(struct differences *differences, enum aspect aspect,
				   const char *what, const char *name, const char *a, const char *b)
{
	return vec_push(differences, (struct difference){ .aspect = aspect,
							  .what = what,
							  .name = xstrdup(name),
							  .a = xstrdup_or_null(a),
							  .b = xstrdup_or_null(b),
							  .severity = SEVERITY_BLOCKING,
							  .restorable = true });
}

void differences_filter(struct differences *differences,
			bool (*is_kept)(struct difference *difference, void *context),
			void *context)
{
	size_t kept = 0;

	vec_foreach(difference, differences) {
		if (is_kept(difference, context))
			differences->items[kept++] = *difference;
		else
			difference_release(difference);
	}
	differences->count = kept;
}

void difference_release(struct difference *difference)
{
	free(difference->path);
	free(difference->name);
	free(difference->a);
	free(difference->b);
	free(difference->setting);
}

void differences_release(struct differences *differences)
{
	vec_foreach(difference, differences)
		difference_release(difference);
	vec_release(differences);
}

json_t *differences_to_json(const struct differences *differences)
{
	json_t *json = json_array();

	vec_foreach(difference, differences)
		json_append(json,
			    json_pack("{sosososo}", "what", json_text(difference->what), "name",
				      json_text(difference->name), "a", json_text(difference->a),
				      "b", json_text(difference->b)));
	return json;
}
