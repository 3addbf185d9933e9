import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import java.util.zip.Deflater;

/** Planted SECONDS SCENE...: each scene spends that much CPU time under methods and lines that tests know. */
public class Planted {
	static final ThreadMXBean clock = ManagementFactory.getThreadMXBean();
	static long nanoseconds;
	public static volatile long sink;

	public static long until(double share) {
		return clock.getCurrentThreadCpuTime() + (long)(nanoseconds * share);
	}

	public static boolean before(long end) {
		return clock.getCurrentThreadCpuTime() < end;
	}

	/** Small enough to be inlined, and all the time of its caller. */
	static long culprit(long x) {
		return (x * 0x9e3779b97f4a7c15L >>> 1) / (x | 1) * 31 / (x | 3) + x; // the hot line
	}

	static long work(long x) {
		for (int i = 0; i < 5000; i++) {
			// Compilers drop this. It gives the interpreter time here, however slowly the CPU divides.
			long unused = x + i + x + i + x + i + x + i;
			x = culprit(x); // the calling line
		}
		return x;
	}

	static void spin(double share) {
		for (long end = until(share); before(end);)
			sink = work(sink + 1);
	}

	static void heavy() {
		spin(0.06);
	}

	static void light() {
		spin(0.03);
	}

	static void inLibrary(Deflater deflater, byte[] data) {
		for (long end = until(0.01); before(end); deflater.reset()) {
			deflater.setInput(data);
			deflater.finish();
			deflater.deflate(new byte[2 * data.length]);
		}
	}

	static void shares() {
		Deflater deflater = new Deflater();
		byte[] data = new byte[5000];
		new Random(1).nextBytes(data);
		for (int i = 0; i < 10; i++) {
			heavy();
			light();
			inLibrary(deflater, data);
		}
	}

	static void inThread() {
		spin(1);
	}

	static void recurse(int depth) {
		if (depth > 0)
			recurse(depth - 1);
		else
			spin(1);
	}

	/** The twins differ only in their names, and each is called by the method of its letter. */
	public static class TwinA implements Runnable {
		public void run() {
			for (long end = until(0.05); before(end);)
				for (int i = 0; i < 1000; i++)
					sink++;
		}
	}

	static class Loader extends ClassLoader {
		Runnable twin(byte[] code, char letter) throws Exception {
			String text = new String(code, StandardCharsets.ISO_8859_1).replace("TwinA", "Twin" + letter);
			byte[] renamed = text.getBytes(StandardCharsets.ISO_8859_1);
			return (Runnable)defineClass(null, renamed, 0, renamed.length).getConstructor().newInstance();
		}
	}

	static void callB(byte[] code) throws Exception {
		new Loader().twin(code, 'B').run();
	}

	static void callC(byte[] code) throws Exception {
		new Loader().twin(code, 'C').run();
	}

	static void unloading() throws Exception {
		byte[] code = Planted.class.getResourceAsStream("Planted$TwinA.class").readAllBytes();
		for (int i = 0; i < 10; i++) {
			callB(code);
			System.gc();
			callC(code);
			System.gc();
		}
	}

	static void lastWords() {
		spin(1);
		Runtime.getRuntime().halt(7);
	}

	static void yields() {
		for (int i = 0; i < 10; i++) {
			for (long end = System.nanoTime() + nanoseconds / 10; System.nanoTime() < end;)
				sink = work(sink + 1);
			Thread.yield();
		}
	}

	/** From Java 21 on. */
	static void virtual() throws Exception {
		Runnable task = Planted::yields;
		((Thread)Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
	}

	static void naps() throws Exception {
		Thread.sleep(nanoseconds / 1000000);
	}

	static void untilTold() {
		System.out.println("running");
		while (!new File("stop").exists())
			heavy();
		System.out.println("finished");
	}

	public static void main(String[] arguments) throws Exception {
		nanoseconds = (long)(Double.parseDouble(arguments[0]) * 1e9);
		for (int i = 1; i < arguments.length; i++) {
			switch (arguments[i]) {
			case "shares" -> shares();
			case "threads" -> {
				Thread thread = new Thread(Planted::inThread);
				thread.start();
				thread.join();
			}
			case "recursion" -> recurse(299);
			case "unloading" -> unloading();
			case "halt" -> lastWords();
			case "virtual" -> virtual();
			case "naps" -> naps();
			default -> untilTold();
			}
		}
	}
}
