// Library-heavy C++ on three threads: containers, strings, callbacks and exceptions.
#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static void work()
{
	for (int round = 0; round < 100; round++) {
		std::map<std::string, int> counts;
		std::vector<std::string> words;

		for (int i = 0; i < 2000; i++)
			words.push_back(std::to_string(i * 7919 % 1009) + " is long enough to be allocated");
		std::sort(words.begin(), words.end());
		for (const auto &word : words)
			counts[word]++;
		try {
			counts.at("absent");
		} catch (const std::out_of_range &) {
		}
	}
}

int main()
{
	std::thread first(work), second(work);

	work();
	first.join();
	second.join();
}
