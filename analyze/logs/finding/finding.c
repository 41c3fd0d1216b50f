#include "analyze/logs/finding/finding.h"

#include <inttypes.h>

#include "analyze/logs/finding/frames.h"
#include "base/text.h"

#define MESSAGE_LIMIT (4 * KIB)

void frame_release(struct frame *frame)
{
	free(frame->function);
	free(frame->file);
	free(frame->module);
	free(frame->build_id);
	free(frame->symbol);
	*frame = (struct frame){ 0 };
}

void stack_release(struct stack *stack)
{
	vec_foreach(frame, stack)
		frame_release(frame);
	vec_release(stack);
	free(stack->role);
	free(stack->heading);
	*stack = (struct stack){ 0 };
}

void finding_release(struct finding *finding)
{
	vec_foreach(stack, &finding->stacks)
		stack_release(stack);
	vec_release(&finding->stacks);
	free(finding->type);
	free(finding->message);
	free(finding->function);
	free(finding->file);
	free(finding->title);
	free(finding->test);
	free(finding->check);
	free(finding->values);
	free(finding->cause);
	free(finding->damage);
	json_decref(finding->details);
	free(finding->log);
	free(finding->signature);
	free(finding->group);
	free(finding->check_site);
	*finding = (struct finding){ 0 };
}

void findings_release(struct findings *findings)
{
	vec_foreach(finding, findings)
		finding_release(finding);
	vec_release(findings);
}

void stack_add_frame(struct stack *stack, struct frame *frame)
{
	if (stack->count >= STACK_FRAME_LIMIT) {
		stack->dropped++;
		frame_release(frame);
		return;
	}
	vec_push(stack, *frame);
	*frame = (struct frame){ 0 };
}

struct stack *finding_add_stack(struct finding *finding, const char *role, bool identifies)
{
	if (finding->stacks.count >= FINDING_STACK_LIMIT) {
		stack_release(&finding->stacks.items[--finding->stacks.count]);
		finding_set_damage(finding, "it has more than %d stacks", FINDING_STACK_LIMIT);
	}
	return vec_push(&finding->stacks,
			(struct stack){ .role = xstrdup(role), .identifies = identifies });
}

struct stack *finding_last_stack(const struct finding *finding)
{
	return finding->stacks.count ? &finding->stacks.items[finding->stacks.count - 1] : NULL;
}

struct stack *finding_find_stack(const struct finding *finding, const char *role)
{
	vec_foreach(stack, &finding->stacks)
		if (str_equal(stack->role, role))
			return stack;
	return NULL;
}

void finding_set_detail(struct finding *finding, const char *key, json_t *value)
{
	if (!finding->details)
		finding->details = json_object();
	json_set(finding->details, key, value);
}

void finding_add_message(struct finding *finding, const char *text)
{
	if (!finding->message)
		finding->message = xstrndup(text, MESSAGE_LIMIT);
	else if (strlen(finding->message) < MESSAGE_LIMIT)
		str_replace(&finding->message,
			    xasprintf("%s\n%.*s", finding->message, (int)MESSAGE_LIMIT, text));
}

void finding_set_damage(struct finding *finding, const char *format, ...)
{
	va_list arguments;

	if (finding->damage)
		return;
	va_start(arguments, format);
	finding->damage = xvasprintf(format, arguments);
	va_end(arguments);
}

void finding_mark_expected(struct finding *finding)
{
	finding->weight = WEIGHT_CONTEXT;
	finding->fatal = false;
	finding->expected = true;
}

static json_t *number_or_null(long number)
{
	return number ? json_integer(number) : json_null();
}

static void set_hex(json_t *object, const char *key, uint64_t value)
{
	if (value)
		json_set(object, key, json_sprintf("0x%" PRIx64, value));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text)
		json_set(object, key, json_text(text));
}

static json_t *frame_to_json(const struct frame *frame)
{
	json_t *json = json_object();

	json_set(json, "function", json_text(frame->function));
	json_set(json, "file", json_text(frame->file));
	json_set(json, "line", number_or_null(frame->line));
	if (frame->column)
		json_set(json, "column", json_integer(frame->column));
	set_hex(json, "address", frame->address);
	set_text(json, "module", frame->module);
	set_hex(json, "module_offset", frame->module_offset);
	set_text(json, "build_id", frame->build_id);
	set_text(json, "symbol", frame->symbol);
	set_hex(json, "symbol_offset", frame->symbol_offset);
	set_hex(json, "symbol_size", frame->symbol_size);
	json_set(json, "user", json_boolean(frame_is_user(frame)));
	if (frame->inlined)
		json_set(json, "inlined", json_true());
	if (frame->returns)
		json_set(json, "returns", json_true());
	if (frame->unreliable)
		json_set(json, "unreliable", json_true());
	return json;
}

static json_t *stack_to_json(const struct stack *stack)
{
	json_t *json = json_object();
	json_t *frames = json_array();

	vec_foreach(frame, stack)
		json_append(frames, frame_to_json(frame));
	json_set(json, "role", json_text(stack->role));
	set_text(json, "heading", stack->heading);
	json_set(json, "frames", frames);
	if (stack->dropped)
		json_set_count(json, "dropped_frames", stack->dropped);
	return json;
}

json_t *finding_to_json(const struct finding *finding)
{
	json_t *json = json_object();
	json_t *stacks = json_array();

	vec_foreach(stack, &finding->stacks)
		json_append(stacks, stack_to_json(stack));
	json_set(json, "kind", json_text(finding->kind));
	json_set(json, "type", json_text(finding->type));
	json_set(json, "title", json_text(finding->title));
	json_set(json, "signature", json_text(finding->signature));
	json_set(json, "group", json_text(finding->group));
	json_set(json, "function", json_text(finding->function));
	json_set(json, "file", json_text(finding->file));
	json_set(json, "line", number_or_null(finding->line));
	json_set(json, "test", json_text(finding->test));
	json_set(json, "message", json_text(finding->message));
	json_set_count(json, "count", finding->count);
	json_set(json, "failure", json_boolean(finding_fails(finding)));
	json_set(json, "fatal", json_boolean(finding->fatal));
	if (finding->expected)
		json_set(json, "expected_failure", json_true());
	if (str_equal(finding->kind, KIND_DIAGNOSIS))
		json_set(json, "infrastructure", json_boolean(finding->infrastructure));
	json_set(json, "damage", json_text(finding->damage));
	json_set(json, "log", json_text(finding->log));
	json_set_count(json, "log_line", finding->first_line);
	json_set_count(json, "log_end_line", finding->last_line);
	json_set(json, "stacks", stacks);
	if (finding->details)
		json_object_update_missing(json, finding->details);
	return json;
}

json_t *findings_to_json(const struct findings *findings)
{
	json_t *json = json_array();

	vec_foreach(finding, findings)
		json_append(json, finding_to_json(finding));
	return json;
}
