// Functions that only their parameters tell apart, each busy for some milliseconds.
#define KEPT __attribute__((noipa))
#define SPIN for (volatile int i = 0; i < 3000000; i = i + 1)

namespace ns
{
struct Box {
	KEPT void spin(int) const
	{
		SPIN;
	}
	KEPT void spin(const char *, long) const
	{
		SPIN;
	}
};

KEPT void operator<<(Box &, int)
{
	SPIN;
}

template <typename T, typename U>
KEPT T twice(T value, U)
{
	SPIN;
	return value + value;
}
} // namespace ns

int main()
{
	ns::Box box;

	box.spin(1);
	box.spin("", 1);
	box << 1;
	return ns::twice(0, 'a');
}
