#include "replay/experiments/pin/pin.h"

#include "analyze/reports/story/story.h"
#include "base/clock.h"
#include "base/path.h"

const char *pin_verdict_name(enum pin_verdict verdict)
{
	static const char *const names[] = { [PIN_INCONCLUSIVE] = "inconclusive",
					     [PIN_NOT_FOUND] = "not-found",
					     [PIN_PINNED] = "pinned" };

	return names[verdict];
}

static json_t *switch_to_json(const struct schedule_step *step)
{
	json_t *json = json_pack("{s:i, s:s, s:b}", "thread", step->thread, "reason",
				 step_reason_name(step->reason), "forced", step_is_forced(step));

	json_set(json, "program", json_text(step->program));
	json_set(json, "function", json_text(step->function));
	json_set(json, "file", json_text(step->file));
	json_set(json, "line", step->line ? json_integer(step->line) : NULL);
	json_set(json, "delay", json_real((double)step->delay_ns / NS_PER_SECOND));
	json_set(json, "next", step->next ? json_integer(step->next) : NULL);
	json_set(json, "next_function", json_text(step->next_function));
	return json;
}

/* Where nothing had to be forced, the race lies in where the threads sleep and wait. */
static json_t *switches_to_json(const struct pin *pin)
{
	struct schedule_steps steps = story_steps(pin);
	json_t *json = json_array();
	bool has_forced = false;

	vec_foreach(step, &steps)
		has_forced = has_forced || step_is_forced(step);
	vec_foreach(step, &steps)
		if (!has_forced || step_is_forced(step))
			json_append(json, switch_to_json(step));
	vec_release(&steps);
	return json;
}

static json_t *chance_to_json(const struct pin *pin)
{
	json_t *json = json_array();

	for (enum chance_kind kind = 0; kind < CHANCE_COUNT; kind++) {
		cleanup_free char *value = story_describe_chance(pin, kind);

		if (pin->needed_chance & 1 << kind)
			json_append(json, json_pack("{s:s, s:o}", "source", chance_name(kind),
						    "value", json_text(value)));
	}
	return json;
}

json_t *pinning_to_json(const struct loaded_record *loaded, const struct pinning *pinning)
{
	const struct pin *pin = &pinning->pin;
	cleanup_free char *original = path_resolve(loaded->path);
	cleanup_free char *record = pinning->dir ? path_resolve(pinning->dir) : NULL;
	cleanup_strv struct strv story = { 0 };
	json_t *json = json_pack("{s:s}", "verdict", pin_verdict_name(pinning->verdict));
	json_t *loose = json_array();

	story_tell(pin, &story);
	for (enum loose what = 0; what < LOOSE_COUNT; what++)
		if (pin->log.loose & 1 << what)
			json_append(loose, json_text(loose_text(what)));
	json_set(json, "reason", json_text(pinning->reason));
	json_set(json, "original", json_text(original));
	json_set(json, "record", json_text(record));
	json_set(json, "title", json_text(pinning->title));
	json_set_count(json, "seeds", pinning->seeds);
	json_set(json, "rate", record ? fields_to_json(&seed_search_type, &pin->search) : NULL);
	json_set(json, "replays", fields_to_json(&seed_search_type, &pinning->replays));
	json_set(json, "switches", switches_to_json(pin));
	json_set(json, "chance", chance_to_json(pin));
	json_set(json, "explanation", json_texts(&story));
	json_set(json, "loose", loose);
	json_set(json, "notes", json_texts(&pinning->notes));
	return json;
}
