// Calls of known number and least length, through which exceptions pass; build it with -O2.
#include <cstdio>
#include <stdexcept>
#include <unistd.h>

#define APART __attribute__((noipa))

volatile long sink;

namespace shop
{
struct Cart {
	APART void check(int us)
	{
		if (us < 0)
			throw std::invalid_argument("negative");
		usleep(us);
		sink++;
	}

	// These two end in a jump.
	APART void pay(int us)
	{
		check(us);
	}
	APART void pay(void (*how)(int), int us)
	{
		how(us);
	}
};

APART void wait(int us)
{
	Cart().check(us);
}

APART void relay(void (*how)(int))
{
	how(2000);
}
} // namespace shop

int main()
{
	shop::Cart cart;
	int caught = 0;

	for (int i = 0; i < 10; i++) {
		try {
			cart.pay(i % 5 == 2 ? -1 : 2000);
		} catch (const std::exception &) {
			caught++;
			cart.check(0);
		}
	}
	for (volatile int us = -1; us < 2001; us += 2001) {
		try {
			cart.pay(shop::wait, us);
		} catch (const std::exception &) {
			caught++;
		}
	}

	void (*volatile unseen)(void (*)(int)) = shop::relay;

	unseen(shop::wait);
	printf("caught %d\n", caught);
}
