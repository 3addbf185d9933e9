// Template-heavy threaded C++: slow to compile, and deep in inlined frames when it runs.
// Usage: templates [threads [rounds]]
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <regex>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

template <int Tag>
struct Item {
	std::string name;
	unsigned long weight;

	bool operator<(const Item &other) const
	{
		return std::tie(weight, name) < std::tie(other.weight, other.name);
	}
};

template <int Tag>
static size_t churn(std::mt19937 &random)
{
	std::vector<Item<Tag>> items;
	std::map<std::string, std::vector<Item<Tag>>> groups;
	std::unordered_map<unsigned long, std::shared_ptr<Item<Tag>>> by_weight;

	std::generate_n(std::back_inserter(items), 300 + 10 * Tag, [&] {
		std::ostringstream name;

		name << "item-" << random() % 97;
		return Item<Tag>{ name.str(), random() % 1000 };
	});
	std::stable_sort(items.begin(), items.end());
	for (const auto &item : items) {
		groups[item.name].push_back(item);
		by_weight.emplace(item.weight, std::make_shared<Item<Tag>>(item));
	}
	std::shuffle(items.begin(), items.end(), random);
	std::sort(items.begin(), items.end());

	const std::set<Item<Tag>> distinct(items.begin(), items.end());

	return std::accumulate(groups.begin(), groups.end(), distinct.size() + by_weight.size(),
	                       [](size_t sum, const auto &group) { return sum + group.second.size(); });
}

static size_t count_addresses(std::mt19937 &random)
{
	const std::regex address("([a-z]+)([0-9]+)@(example|test)\\.(org|net)");
	std::string text;

	for (int i = 0; i < 60; i++)
		text += " user" + std::to_string(random() % 1000) + (random() % 2 ? "@example.org" : "@nowhere");
	return std::distance(std::sregex_iterator(text.begin(), text.end(), address), std::sregex_iterator());
}

template <int... Tags>
static size_t work(int rounds, std::integer_sequence<int, Tags...>)
{
	const std::vector<std::function<size_t(std::mt19937 &)>> steps = { count_addresses, churn<Tags>... };
	std::mt19937 random(rounds);
	size_t total = 0;

	for (int round = 0; round < rounds; round++)
		for (const auto &step : steps)
			total += step(random);
	return total;
}

int main(int argc, char **argv)
{
	std::vector<size_t> totals(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 2);
	const int rounds = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 200;
	std::vector<std::thread> threads;

	for (size_t &total : totals)
		threads.emplace_back([&total, rounds] { total = work(rounds, std::make_integer_sequence<int, 8>()); });
	for (std::thread &thread : threads)
		thread.join();
	std::printf("%zu\n", std::accumulate(totals.begin(), totals.end(), size_t{ 0 }));
}
