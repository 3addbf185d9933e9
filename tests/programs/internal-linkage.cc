// Functions for which gcc writes no linkage name.
#ifdef NOT_INLINED
#define INLINED
#else
#define INLINED __attribute__((always_inline))
#endif

static volatile unsigned long sink;

namespace
{
struct Parser {
	INLINED void run()
	{
		sink += 1;
	}
};

struct Writer {
	INLINED void run();
};

inline void Writer::run()
{
	sink ^= 2;
}
} // namespace

namespace shapes
{
typedef unsigned long length;

template <class T>
INLINED static inline void scale(T by)
{
	sink *= by;
}

__attribute__((noinline)) void draw(int times, const char *)
{
	auto first = [&](const length size, const Parser &) INLINED { sink += size * times; };

	first(sink, Parser());
	for (int i = 0; i < times; i++) {
		auto second = [&]() INLINED { sink -= i; };

		second();
	}
}

__attribute__((noinline)) static void erase(long size)
{
	struct Local {
		INLINED static void run()
		{
			sink /= 3;
		}
	};

	Local::run();
	[=]() INLINED { sink |= size; }();
}
} // namespace shapes

int main(int argc, char **argv)
{
	Parser().run();
	Writer().run();
	shapes::scale<unsigned long>(sink);
	shapes::draw(argc, argv[0]);
	shapes::erase(sink);
	[](int by) INLINED { sink <<= by; }(argc);
	[](int by) INLINED { sink >>= by; }(argc);
	return 0;
}
