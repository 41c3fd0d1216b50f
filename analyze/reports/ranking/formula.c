#include "analyze/reports/ranking/formula.h"

#include <math.h>

static double share(size_t executed, size_t missed)
{
	return executed ? (double)executed / (double)(executed + missed) : 0;
}

static double ochiai(const struct counts *counts)
{
	return sqrt(share(counts->failed_executed, counts->failed_missed) *
		    share(counts->failed_executed, counts->passed_executed));
}

static double tarantula(const struct counts *counts)
{
	double failed = share(counts->failed_executed, counts->failed_missed);

	return failed / (failed + share(counts->passed_executed, counts->passed_missed));
}

/* D* with the usual exponent of 2. Where it would divide by zero, half a run keeps the order. */
static double dstar(const struct counts *counts)
{
	double against = (double)(counts->passed_executed + counts->failed_missed);

	return pow((double)counts->failed_executed, 2) / fmax(against, 0.5);
}

static const struct formula formulas[] = {
	{ "ochiai", "Ochiai", ochiai, false },
	{ "tarantula", "Tarantula", tarantula, false },
	{ "dstar", "DStar", dstar, true },
};

const struct formula *formula_find(const char *name)
{
	array_foreach(formula, formulas)
		if (strcmp(formula->name, name) == 0)
			return formula;
	return NULL;
}

static double log_likelihood(size_t hits, size_t trials)
{
	double rate = (double)hits / (double)trials;

	if (hits == 0 || hits == trials)
		return 0;
	return (double)hits * log(rate) + (double)(trials - hits) * log(1 - rate);
}

double counts_log_ratio(const struct counts *counts)
{
	size_t failed = counts->failed_executed, failing = failed + counts->failed_missed;
	size_t passed = counts->passed_executed, passing = passed + counts->passed_missed;

	if (failed * passing <= passed * failing)
		return 0;
	return log_likelihood(failed, failing) + log_likelihood(passed, passing) -
	       log_likelihood(failed + passed, failing + passing);
}
