#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = MAX_OF(wanted, *capacity * 2 + 8);
	return xreallocarray(items, *capacity, item_size);
}
