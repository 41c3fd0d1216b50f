/*
 * Two deposits reach one account at about the same time. The bug: nothing locks the balance between
 * reading and writing it, so when the two overlap, about every other run, one of them is lost.
 */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#define AMOUNT 100
#define ARRIVAL_SPREAD_US 30000
#define AUDIT_US 8000

static int balance;

static void wait_for_request(void)
{
	unsigned delay;

	if (getrandom(&delay, sizeof(delay), 0) == sizeof(delay))
		usleep(delay % ARRIVAL_SPREAD_US);
}

static void *deposit(void *unused)
{
	wait_for_request();
	int before = balance;

	usleep(AUDIT_US);
	balance = before + AMOUNT;
	return unused;
}

int main(void)
{
	pthread_t first, second;

	if (pthread_create(&first, NULL, deposit, NULL) != 0 ||
	    pthread_create(&second, NULL, deposit, NULL) != 0)
		return 2;
	pthread_join(first, NULL);
	pthread_join(second, NULL);
	fprintf(stderr, "ledger: balance=%d\n", balance);
	assert(balance == 2 * AMOUNT);
	return 0;
}
