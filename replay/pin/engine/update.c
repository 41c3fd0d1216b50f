#include "replay/pin/engine/update.h"

void update_arrive(struct thread *thread, const struct access *access)
{
	size_t length = CPU_COUNT(&thread->affinity) > 1 ? access->update_length : 0;

	thread->update = (struct update){ .stage = length ? UPDATE_ARRIVED : UPDATE_NONE,
					  .site = thread->point,
					  .pc = cpu_get(&thread->registers, CPU_PC),
					  .length = length };
}

bool update_load(struct thread *thread)
{
	struct update *update = &thread->update;

	if (update->stage != UPDATE_ARRIVED)
		return false;
	if (!space_read(thread->space, update->site.object, &update->loaded, update->length)) {
		update->stage = UPDATE_NONE;
		return false;
	}
	update->stage = UPDATE_LOADED;
	thread->point = update->site;
	thread->point.place++;
	return true;
}

void update_store(struct thread *thread)
{
	struct update *update = &thread->update;

	if (update->stage != UPDATE_LOADED)
		return;
	bool is_overtaken =
		space_read(thread->space, update->site.object, &update->lost, update->length) &&
		update->lost != update->loaded &&
		space_write(thread->space, update->site.object, &update->loaded, update->length);

	update->stage = is_overtaken ? UPDATE_STORING : UPDATE_NONE;
}

void update_finish(struct thread *thread)
{
	struct update *update = &thread->update;

	if (update->stage != UPDATE_STORING)
		return;
	if (cpu_get(&thread->registers, CPU_PC) == update->pc)
		space_write(thread->space, update->site.object, &update->lost, update->length);
	update->stage = UPDATE_NONE;
}
