#include "analyze/compare/sameness/stacks.h"

#include "analyze/logs/finding/frames.h"
#include "base/path.h"
#include "base/text.h"

#define PAGE_OFFSET(address) ((address)&0xfff)

static const char other_function[] = "is in another function";
static const char other_line[] = "is on another line";

struct comparing {
	unsigned match;
	bool same_code;
	bool compared_frames;
};

static bool same_basename(const char *a, const char *b)
{
	return str_equal(path_basename(a), path_basename(b));
}

/* Whether `tail` names the last parts of `path`. */
static bool ends_path(const char *path, const char *tail)
{
	size_t length = strlen(path), tail_length = strlen(tail);

	return str_ends(path, tail) &&
	       (length == tail_length || path[length - tail_length - 1] == '/');
}

static const char *skip_dots(const char *path)
{
	for (const char *rest; (rest = str_after(path, "./") ?: str_after(path, "../"));)
		path = rest;
	return path;
}

bool same_source(const char *a, const char *b)
{
	a = skip_dots(a);
	b = skip_dots(b);
	if (*a == '/' || *b == '/' || strstr(a, "./") || strstr(b, "./"))
		return same_basename(a, b);
	return ends_path(a, b) || ends_path(b, a);
}

/* Demanglers disagree about the spaces in "A<B<int> >". */
static bool same_name(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static bool may_be_lambda(const char *name)
{
	return str_equal(name, "operator()") ||
	       (str_ends(name, "::operator()") && (strstr(name, "lambda") || strstr(name, "$_")));
}

static bool is_qualified_form(const char *qualified, const char *name)
{
	size_t length = strlen(qualified), name_length = strlen(name);

	return length > name_length + 2 && str_ends(qualified, name) &&
	       str_starts(qualified + length - name_length - 2, "::");
}

/*
 * Each compiler and symbolizer makes up its own name for a lambda, and gcc's sanitizers leave out
 * the scope of a function that is local to its file. Such functions are known by their lines.
 */
static bool same_by_line(const struct frame *a, const struct frame *b)
{
	return a->file && b->file && a->line && a->line == b->line &&
	       ((may_be_lambda(a->function) && may_be_lambda(b->function)) ||
		is_qualified_form(a->function, b->function) ||
		is_qualified_form(b->function, a->function));
}

static bool same_function(const struct frame *a, const struct frame *b)
{
	if (a->function && b->function)
		return (same_name(a->function, b->function) || same_by_line(a, b)) &&
		       (!a->line || !b->line || !a->file || !b->file ||
			same_source(a->file, b->file));
	if (a->file && b->file)
		return same_source(a->file, b->file) && a->line == b->line;
	/* gcc's sanitizers print a name in place of the module. Modules load at the start of a
	 * page. */
	if (!a->module != !b->module && a->address && b->address)
		return (a->module_offset || b->module_offset) &&
		       PAGE_OFFSET(a->address) == PAGE_OFFSET(b->address);
	/* valgrind gives no offset, but loads a program at the same address each time. */
	return a->module && b->module && same_basename(a->module, b->module) &&
	       (a->module_offset ?: a->address) == (b->module_offset ?: b->address);
}

/* Where the instruction lies, as far as that holds from one run to the next; 0 if not shown. */
static uint64_t code_position(const struct frame *frame)
{
	return PAGE_OFFSET(frame->module_offset ?: frame->address);
}

/* Whether a caller further down the same file has moved just as the top frame has. */
static bool moved_together(const struct frame *top_a, const struct frame *top_b,
			   const struct frame *caller_a, const struct frame *caller_b)
{
	/* Only some compilers give columns. The code of two compilers cannot be laid side by side.
	 */
	bool one_compiler = !top_a->column == !top_b->column;

	return caller_b->line - caller_a->line == top_b->line - top_a->line &&
	       (!one_compiler ||
		PAGE_OFFSET(code_position(caller_a) - code_position(top_a)) ==
			PAGE_OFFSET(code_position(caller_b) - code_position(top_b)));
}

/*
 * The top frames are in one function, on different lines: did an edit move one site, or are they
 * two? An edit above keeps the column, and either leaves the instruction where it was or moves the
 * callers too. Interpreted code has no addresses, and gets the benefit of the doubt.
 */
static bool edit_explains(const struct top_frames *a, const struct top_frames *b)
{
	const struct frame *top_a = a->items[0], *top_b = b->items[0];
	bool native = code_position(top_a) || code_position(top_b);

	if (top_a->column && top_b->column && top_a->column != top_b->column)
		return false;
	if (native && code_position(top_a) == code_position(top_b))
		return true;
	for (size_t i = 1; i < MIN_OF(a->count, b->count); i++) {
		const struct frame *caller_a = a->items[i], *caller_b = b->items[i];

		if (!caller_a->line || !caller_b->line || !str_equal(caller_a->file, top_a->file))
			continue;
		if (moved_together(top_a, top_b, caller_a, caller_b))
			return true;
		if (caller_a->line > top_a->line && caller_a->line == caller_b->line)
			return false;
	}
	return !native;
}

static bool shows_lines(const struct stack *stack)
{
	vec_foreach(frame, stack)
		if (frame->line && frame_is_user(frame))
			return true;
	return false;
}

/* A function of another size is from another build, where offsets say nothing. */
static const char *offset_mismatch(const struct top_frames *a, const struct top_frames *b)
{
	for (size_t i = 0; i < MIN_OF(a->count, b->count); i++) {
		if (!a->items[i]->symbol_size ||
		    a->items[i]->symbol_size != b->items[i]->symbol_size)
			break;
		if (a->items[i]->symbol_offset != b->items[i]->symbol_offset)
			return i ? "is reached through another call"
				 : "is at another place in the function";
	}
	return NULL;
}

static const struct frame *skip_inlined(const struct stack *stack, const struct frame *frame)
{
	while (frame < stack->items + stack->count && frame->inlined)
		frame++;
	return frame < stack->items + stack->count ? frame : NULL;
}

static bool same_instruction(const struct frame *a, const struct frame *b)
{
	if (!a->module_offset && !b->module_offset)
		return false;
	/* gcc's sanitizers print a name in place of the module. */
	if (!a->module || !b->module)
		return a->address && b->address &&
		       PAGE_OFFSET(a->address) == PAGE_OFFSET(b->address);
	return a->module_offset == b->module_offset && same_basename(a->module, b->module) &&
	       (!a->build_id || !b->build_id || str_equal(a->build_id, b->build_id));
}

/*
 * Whether the stacks are one, of which only one was given symbols. Names show which frames are a
 * linked-in runtime's or a template's, so the two would disagree about where the user's code
 * begins.
 */
static bool same_without_symbols(const struct stack *stack_a, const struct stack *stack_b)
{
	const struct frame *a = skip_inlined(stack_a, stack_a->items);
	const struct frame *b = skip_inlined(stack_b, stack_b->items);
	bool one_sided = false;
	size_t depth = 0;

	for (; a && b && depth < IDENTITY_DEPTH;
	     a = skip_inlined(stack_a, a + 1), b = skip_inlined(stack_b, b + 1)) {
		if (!same_instruction(a, b))
			return false;
		one_sided |= !a->function != !b->function && (frame_is_user(a) || frame_is_user(b));
		depth += frame_is_user(a) && frame_is_user(b);
	}
	return one_sided && depth;
}

static const char *stack_mismatch(const struct stack *stack_a, const struct stack *stack_b,
				  struct comparing *comparing)
{
	/* Without debug information, inlined functions do not show. */
	bool with_inlined = shows_lines(stack_a) == shows_lines(stack_b);
	struct top_frames a = stack_top_frames(stack_a, IDENTITY_DEPTH, with_inlined);
	struct top_frames b = stack_top_frames(stack_b, IDENTITY_DEPTH, with_inlined);

	if (!a.count || !b.count)
		return NULL;
	comparing->compared_frames = true;
	if (same_without_symbols(stack_a, stack_b))
		return NULL;
	if (comparing->match & MATCH_RECURSION) {
		cleanup_free char *cycle_a = stack_recursion(stack_a);
		cleanup_free char *cycle_b = stack_recursion(stack_b);

		if (cycle_a || cycle_b)
			return str_equal(cycle_a, cycle_b) ? NULL : other_function;
	}
	for (size_t i = 0; i < MIN_OF(a.count, b.count); i++)
		if (!same_function(a.items[i], b.items[i]))
			return i ? "is reached through another caller" : other_function;
	if (a.items[0]->symbol_size && b.items[0]->symbol_size)
		return comparing->match & MATCH_OFFSET ? offset_mismatch(&a, &b) : NULL;
	if (!a.items[0]->line || !b.items[0]->line || a.items[0]->line == b.items[0]->line)
		return NULL;
	bool moved = !comparing->same_code && edit_explains(&a, &b) && edit_explains(&b, &a);

	return moved ? NULL : other_line;
}

static bool counts(const struct stack *stack)
{
	return stack->identifies && stack->count;
}

static size_t count_stacks(const struct finding *finding)
{
	size_t count = 0;

	vec_foreach(stack, &finding->stacks)
		count += counts(stack);
	return count;
}

/* Each stack of the finding that shows fewer needs a partner of its own. */
static const char *unordered_mismatch(const struct finding *fewer, const struct finding *more,
				      struct comparing *comparing)
{
	bool taken[FINDING_STACK_LIMIT] = { 0 };

	vec_foreach(stack, &fewer->stacks) {
		bool found = !counts(stack);

		for (size_t i = 0; !found && i < MIN_OF(more->stacks.count, ARRAY_SIZE(taken)); i++)
			if (!taken[i] && counts(&more->stacks.items[i]) &&
			    !stack_mismatch(stack, &more->stacks.items[i], comparing))
				found = taken[i] = true;
		if (!found)
			return "is between other places";
	}
	return NULL;
}

/* The first stacks are partners; each further one's is the next with its role, if it is shown. */
static const char *ordered_mismatch(const struct finding *a, const struct finding *b,
				    struct comparing *comparing)
{
	size_t next = 0;

	vec_foreach(stack, &a->stacks) {
		for (size_t i = next; counts(stack) && i < b->stacks.count; i++) {
			const struct stack *partner = &b->stacks.items[i];
			bool both_first = i == 0 && stack == a->stacks.items;
			const char *why;

			if (!counts(partner) ||
			    (!both_first && !str_equal(stack->role, partner->role)))
				continue;
			if ((why = stack_mismatch(stack, partner, comparing)))
				return next ? "has another history" : why;
			next = i + 1;
			break;
		}
	}
	return NULL;
}

const char *stacks_mismatch(const struct finding *a, const struct finding *b, bool same_code,
			    bool *ret_compared)
{
	struct comparing comparing = { .match = a->match | b->match, .same_code = same_code };
	const char *why;

	if (!(comparing.match & MATCH_UNORDERED))
		why = ordered_mismatch(a, b, &comparing) ?: ordered_mismatch(b, a, &comparing);
	else if (count_stacks(a) <= count_stacks(b))
		why = unordered_mismatch(a, b, &comparing);
	else
		why = unordered_mismatch(b, a, &comparing);
	*ret_compared = comparing.compared_frames;
	return why;
}
