/* Linear probing. An entry goes when it is even, so that similar consoles keep the table tiny. */
#include "analyze/diff/tally.h"

#include "base/alloc.h"

static struct tally_entry *slot_for(const struct tally *tally, uint64_t hash)
{
	size_t mask = tally->capacity - 1;
	size_t at = hash & mask;

	while (tally->slots[at].hash && tally->slots[at].hash != hash)
		at = (at + 1) & mask;
	return &tally->slots[at];
}

static void grow(struct tally *tally)
{
	struct tally old = *tally;

	tally->capacity = old.capacity ? 2 * old.capacity : 256;
	tally->slots = xcalloc(tally->capacity, sizeof(*tally->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].hash)
			*slot_for(tally, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

/* Moves later entries back, so that no search stops early at the hole. */
static void remove_entry(struct tally *tally, struct tally_entry *entry)
{
	size_t mask = tally->capacity - 1;
	size_t hole = (size_t)(entry - tally->slots);

	for (size_t at = (hole + 1) & mask; tally->slots[at].hash; at = (at + 1) & mask) {
		if (((at - tally->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			tally->slots[hole] = tally->slots[at];
			hole = at;
		}
	}
	tally->slots[hole] = (struct tally_entry){ 0 };
	tally->count--;
}

bool tally_cancel(struct tally *tally, uint64_t hash, int sign)
{
	struct tally_entry *entry = tally->count ? slot_for(tally, hash) : NULL;

	if (!entry || entry->balance * sign >= 0)
		return false;
	entry->balance += sign;
	if (!entry->balance)
		remove_entry(tally, entry);
	return true;
}

void tally_add(struct tally *tally, uint64_t hash, int sign, uint64_t position)
{
	struct tally_entry *entry;

	if (tally->count < TALLY_LIMIT && 4 * tally->count >= 3 * tally->capacity)
		grow(tally);
	entry = slot_for(tally, hash);
	if (entry->hash) {
		entry->balance += sign;
		if (!entry->balance)
			remove_entry(tally, entry);
	} else if (tally->count < TALLY_LIMIT) {
		*entry = (struct tally_entry){ hash, sign, position };
		tally->count++;
	} else {
		tally->untracked[sign < 0]++;
		tally->untracked_sum += sign > 0 ? hash : -hash;
	}
}

bool tally_is_even(const struct tally *tally)
{
	uint64_t sum = tally->untracked_sum;

	if (!tally->untracked[0] && !tally->untracked[1])
		return !tally->count;
	for (size_t i = 0; i < tally->capacity; i++)
		sum += tally->slots[i].hash * (uint64_t)tally->slots[i].balance;
	return !sum;
}

void tally_release(struct tally *tally)
{
	free(tally->slots);
}
