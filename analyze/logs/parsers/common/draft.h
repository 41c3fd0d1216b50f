/* A draft is a finding that a parser is still filling in from the fields of its lines. */
#pragma once

#include "analyze/logs/finding/frames.h"
#include "analyze/logs/parsers/common/form.h"
#include "analyze/logs/scan/parser.h"

/* A line without its indentation. */
static inline const char *line_body(const struct log_line *line)
{
	return skip_blanks(line->text);
}

/* Sets the type, function, file, line and message that `fields` holds and `finding` still lacks. */
void draft_fill(struct finding *finding, const struct fields *fields);
/* Appends the frame that `fields` describes, with its function as printed. */
void draft_add_frame(struct stack *stack, const struct fields *fields, bool library);
/* Takes the file and the line from the innermost frame that is no library's, if there is one. */
void draft_place(struct finding *finding, const struct stack *stack);
/* For the languages that print the outermost frame first. */
void draft_reverse_frames(struct stack *stack);

void draft_set_text(struct finding *finding, const char *key, struct span value);
void draft_set_number(struct finding *finding, const char *key, struct span value);
void draft_cut_off(struct finding *finding, const char *missing);

/* Emits the finding, if one was begun: that is, if it has a kind. */
void draft_emit(struct scan *scan, struct finding *finding);
/* A parser's `close`, where the state begins with a finding that is whole at any line. */
void draft_close(void *state, bool cut, struct scan *scan);

/* Whether a finding of this kind was emitted; `function` narrows that unless it is NULL. */
bool emitted_any(struct scan *scan, const char *kind, const char *function);
/* Whether a failure begins after a line; `kind` narrows that unless it is NULL. */
bool emitted_failure_after(struct scan *scan, const char *kind, uint64_t after_line);
/* Makes context of the findings of a kind, after a line, that did not end the program. */
void emitted_excuse(struct scan *scan, const char *kind, uint64_t after_line);
/* Marks the findings of a kind, after a line, as what a harness expected. */
void emitted_mark_expected(struct scan *scan, const char *kind, uint64_t after_line);
