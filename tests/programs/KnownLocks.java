// As known-locks.c. deposit() waits for a monitor for 60 ms, behind audit(), and quote() for a ReentrantLock for 40 ms,
// behind reprice(). All the time a pool's thread waits for work.
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;

public class KnownLocks {
	static final Object ledger = new Object();
	static final ReentrantLock rates = new ReentrantLock();
	static int count;

	static void hold(Thread waiter, int ms) throws InterruptedException {
		waiter.start();
		while (waiter.getState() == Thread.State.RUNNABLE)
			Thread.sleep(1);
		Thread.sleep(ms);
	}

	static void deposit() {
		synchronized (ledger) {
			count++;
		}
	}

	static void audit(Thread waiter) throws InterruptedException {
		synchronized (ledger) {
			hold(waiter, 60);
		}
		waiter.join();
	}

	static void quote() {
		rates.lock();
		rates.unlock();
	}

	static void reprice(Thread waiter) throws InterruptedException {
		rates.lock();
		hold(waiter, 40);
		rates.unlock();
		waiter.join();
	}

	public static void main(String[] arguments) throws Exception {
		ExecutorService pool = Executors.newFixedThreadPool(1);

		pool.submit(() -> count++).get();
		audit(new Thread(KnownLocks::deposit));
		reprice(new Thread(KnownLocks::quote));
		pool.shutdown();
	}
}
