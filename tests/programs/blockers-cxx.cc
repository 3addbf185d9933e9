// As blockers.c, through the standard library. One namespace has the name of a crate of Rust's.
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

#define KEPT __attribute__((noipa))

static std::mutex held, guard;
static std::condition_variable changed;
static std::promise<int> promised;
static volatile int is_over, calls;

namespace core
{
KEPT void in_mutex()
{
	std::lock_guard<std::mutex> lock(held);
	calls = 1;
}
} // namespace core

KEPT void in_condition()
{
	std::unique_lock<std::mutex> lock(guard);
	changed.wait(lock, [] { return is_over; });
	lock.unlock();
	calls = 1;
}

KEPT void in_future()
{
	calls = promised.get_future().get();
}

KEPT void in_sleep()
{
	std::this_thread::sleep_for(std::chrono::milliseconds(200));
	calls = 1;
}

// When it is optimized, this lies inside the library's code that starts a thread.
struct task {
	void operator()() const
	{
		std::lock_guard<std::mutex> lock(held);
		calls = 1;
	}
};

int main()
{
	held.lock();

	std::thread threads[] = { std::thread(core::in_mutex), std::thread(in_condition), std::thread(in_future),
		                  std::thread(task()) };

	in_sleep();
	held.unlock();
	promised.set_value(1);
	guard.lock();
	is_over = 1;
	guard.unlock();
	changed.notify_one();
	for (std::thread &thread : threads)
		thread.join();
}
