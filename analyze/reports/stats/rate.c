#include "analyze/reports/stats/rate.h"

#include <math.h>

#define Z_95 1.959964

struct interval rate_interval(size_t hits, size_t trials)
{
	if (trials == 0)
		return (struct interval){ 0, 1 };

	double n = (double)trials;
	double rate = (double)hits / n;
	double weight = Z_95 * Z_95 / n;
	double centre = (rate + weight / 2) / (1 + weight);
	double reach = sqrt(weight * rate * (1 - rate) + weight * weight / 4) / (1 + weight);

	return (struct interval){ hits == 0 ? 0 : centre - reach,
				  hits == trials ? 1 : centre + reach };
}

double log_choose(size_t n, size_t k)
{
	return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}
