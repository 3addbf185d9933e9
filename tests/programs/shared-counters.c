/* The code and data that craft-accesses.py plants its samples in. Build it with -no-pie. It is never run. */
#define KEPT __attribute__((noipa))

struct {
	long reads, writes;
} counters __attribute__((aligned(128))) = { 1, 1 };

KEPT long read_counter(void)
{
	return counters.reads;
}
KEPT void write_counter(void)
{
	counters.writes++;
}
KEPT long first_caller(void)
{
	return read_counter() + 1;
}
KEPT long second_caller(void)
{
	return read_counter() + 2;
}

int main(void)
{
	write_counter();
	return (int)(first_caller() + second_caller());
}
