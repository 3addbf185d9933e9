// As known-locks.c. bank::ledger_mutex: 2 waits of 30 ms in deposit(), behind audit(). bank::rates_mutex, a shared one:
// 1 of 10 ms in quote(), behind reprice(). All the time one thread waits for a condition, and one for a future.
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "known-locks.h"

#define KEPT __attribute__((noipa))

namespace bank
{
std::mutex ledger_mutex, closing_mutex;
std::shared_mutex rates_mutex;
std::condition_variable closing;

KEPT void deposit()
{
	announce();
	std::lock_guard<std::mutex> guard(ledger_mutex);
	getppid();
}

KEPT void audit()
{
	std::unique_lock<std::mutex> guard(ledger_mutex);
	std::thread waiter(deposit);

	hold(30);
	guard.unlock();
	waiter.join();
}

KEPT void quote()
{
	announce();
	std::shared_lock<std::shared_mutex> guard(rates_mutex);
	getppid();
}

KEPT void reprice()
{
	std::unique_lock<std::shared_mutex> guard(rates_mutex);
	std::thread waiter(quote);

	hold(10);
	guard.unlock();
	waiter.join();
}

KEPT void idle()
{
	std::unique_lock<std::mutex> guard(closing_mutex);

	announce();
	closing.wait(guard);
}
} // namespace bank

int main()
{
	std::promise<void> done;
	std::thread idler(bank::idle);

	hold(0);

	std::thread expecting([&done] {
		announce();
		done.get_future().wait();
	});

	hold(0);
	bank::audit();
	bank::audit();
	bank::reprice();
	bank::closing.notify_one();
	done.set_value();
	idler.join();
	expecting.join();
}
