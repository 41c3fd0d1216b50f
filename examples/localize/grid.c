/* Sums a multiplication table. Rows wider than 4 go through a buffer that is one cell short. */
#include <stdio.h>
#include <stdlib.h>

static int *new_row(int width)
{
	int cells = 4;

	if (width > cells)
		cells = width - 1;
	return calloc((size_t)cells, sizeof(int));
}

static int sum_row(int factor, int width)
{
	int *row = new_row(width);
	int sum = 0;

	for (int i = 0; i < width; i++) {
		row[i] = factor * (i + 1);
		sum += row[i];
	}
	free(row);
	return sum;
}

int main(int argc, char **argv)
{
	int size = argc > 1 ? atoi(argv[1]) : 1;

	for (int factor = 1; factor <= size; factor++)
		printf("row %d: %d\n", factor, sum_row(factor, size));
	return 0;
}
