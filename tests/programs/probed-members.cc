// C++ calls with known arguments.
#define APART __attribute__((noinline))

volatile long sink;

namespace ns
{
int limit = 17;

struct Base {
	long id = 5;
};

struct Foo : Base {
	int weight = 3;

	APART int bar(int n)
	{
		return sink = n * weight;
	}
	APART int bar(const char *text)
	{
		return sink = *text * weight;
	}
	APART explicit operator int() const
	{
		return weight;
	}
	APART Foo &operator+=(const int &more)
	{
		weight += more;
		return *this;
	}
	__attribute__((always_inline)) void touch(int level)
	{
		sink = level;
		sink = level;
	}
};

template <typename T>
APART T twice(T value)
{
	sink = 0;
	return value + value;
}

namespace
{
APART void hidden(int code)
{
	sink = code;
}

struct Gauge {
	__attribute__((always_inline)) void show(int whole) const
	{
		sink = whole;
		sink = whole;
	}
	__attribute__((always_inline)) void show(long part) const
	{
		sink = part;
		sink = part;
	}
};
} // namespace
} // namespace ns

int main(int argc, char **argv)
{
	ns::Foo foo;

	foo.weight *= argc;
	sink = foo.bar(7 * argc);
	sink = foo.bar(argc ? "seven" : argv[0]);
	foo += 4 * argc;
	foo.touch(argc);
	sink = ns::twice(11 * argc) + ns::twice(12L * argc) + ns::limit + int(foo);
	ns::hidden(13 * argc);
	ns::Gauge().show(14 * argc);
	ns::Gauge().show(15L * argc);
}
