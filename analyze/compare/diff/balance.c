/* Linear probing. An entry goes when it is even, so that similar consoles keep the table tiny. */
#include "analyze/compare/diff/balance.h"

#include "base/alloc.h"

static struct balance_entry *slot_for(const struct balance *balance, uint64_t hash)
{
	size_t mask = balance->capacity - 1;
	size_t at = hash & mask;

	while (balance->slots[at].hash && balance->slots[at].hash != hash)
		at = (at + 1) & mask;
	return &balance->slots[at];
}

static void grow(struct balance *balance)
{
	struct balance old = *balance;

	balance->capacity = old.capacity ? 2 * old.capacity : 256;
	balance->slots = xcalloc(balance->capacity, sizeof(*balance->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].hash)
			*slot_for(balance, old.slots[i].hash) = old.slots[i];
	free(old.slots);
}

/* Moves later entries back, so that no search stops early at the hole. */
static void remove_entry(struct balance *balance, struct balance_entry *entry)
{
	size_t mask = balance->capacity - 1;
	size_t hole = (size_t)(entry - balance->slots);

	for (size_t at = (hole + 1) & mask; balance->slots[at].hash; at = (at + 1) & mask) {
		if (((at - balance->slots[at].hash) & mask) >= ((at - hole) & mask)) {
			balance->slots[hole] = balance->slots[at];
			hole = at;
		}
	}
	balance->slots[hole] = (struct balance_entry){ 0 };
	balance->count--;
}

bool balance_cancel(struct balance *balance, uint64_t hash, int sign)
{
	struct balance_entry *entry = balance->count ? slot_for(balance, hash) : NULL;

	if (!entry || entry->surplus * sign >= 0)
		return false;
	entry->surplus += sign;
	if (!entry->surplus)
		remove_entry(balance, entry);
	return true;
}

void balance_add(struct balance *balance, uint64_t hash, int sign, uint64_t position)
{
	struct balance_entry *entry;

	if (balance->count < BALANCE_LIMIT && 4 * balance->count >= 3 * balance->capacity)
		grow(balance);
	entry = slot_for(balance, hash);
	if (entry->hash) {
		entry->surplus += sign;
		if (!entry->surplus)
			remove_entry(balance, entry);
	} else if (balance->count < BALANCE_LIMIT) {
		*entry = (struct balance_entry){ hash, sign, position };
		balance->count++;
	} else {
		balance->untracked[sign < 0]++;
		balance->untracked_sum += sign > 0 ? hash : -hash;
	}
}

bool balance_is_even(const struct balance *balance)
{
	uint64_t sum = balance->untracked_sum;

	if (!balance->untracked[0] && !balance->untracked[1])
		return !balance->count;
	for (size_t i = 0; i < balance->capacity; i++)
		sum += balance->slots[i].hash * (uint64_t)balance->slots[i].surplus;
	return !sum;
}

void balance_release(struct balance *balance)
{
	free(balance->slots);
}
