// Inlined templates and overloads, a member of a local class, and a function with a cold part.
static volatile long sink;

namespace shapes
{
template <typename T>
struct box {
	__attribute__((always_inline)) void add(T value)
	{
		sink = sink + value;
	}
};

__attribute__((noinline)) void fill(long count)
{
	for (long i = 0; i < count; i++) {
		box<long>().add(i);
		if (sink == -1)
			throw count;
	}
}
} // namespace shapes

int main(int argc, char **)
{
	struct local {
		__attribute__((noinline)) static void run(int value)
		{
			shapes::box<int>().add(value);
		}
	};

	local::run(argc);
	shapes::fill(argc);
}
