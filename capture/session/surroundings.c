#include "capture/session/surroundings.h"

#include "capture/conditions/conditions.h"
#include "capture/console/descriptors.h"
#include "capture/console/keyboard.h"
#include "capture/record/open_set.h"

void surroundings_note(struct record *record)
{
	conditions_capture_machine(record->conditions,
				   &(struct machine_run){ record->pid, record->duration });
	descriptors_note_high(record);
	keyboard_note(record);
	open_set_to_conditions(record);
	str_replace(&record->conditions_text, NULL);
}
