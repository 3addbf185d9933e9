#include "util/event-parse/modifiers.h"

#define MAX_PRECISE 3

static const struct {
	char letter;
	size_t offset;
} switches[] = {
	{ 'u', offsetof(struct modifiers, user) },        { 'k', offsetof(struct modifiers, kernel) },
	{ 'h', offsetof(struct modifiers, hypervisor) },  { 'I', offsetof(struct modifiers, non_idle) },
	{ 'G', offsetof(struct modifiers, guest) },       { 'H', offsetof(struct modifiers, host) },
	{ 'P', offsetof(struct modifiers, max_precise) }, { 'S', offsetof(struct modifiers, sample_read) },
	{ 'D', offsetof(struct modifiers, pinned) },      { 'W', offsetof(struct modifiers, weak_group) },
	{ 'e', offsetof(struct modifiers, exclusive) },
};

static bool *find_switch(struct modifiers *modifiers, char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (switches[i].letter == letter)
			return (bool *)((char *)modifiers + switches[i].offset);
	}
	return NULL;
}

bool looks_like_modifiers(const char *text)
{
	struct modifiers scratch;

	while (*text == 'p' || find_switch(&scratch, *text))
		text++;
	return !*text;
}

int modifiers__add(struct modifiers *modifiers, const char *letters, struct error *err)
{
	if (!looks_like_modifiers(letters))
		return error__set(err, "'%s' is not a set of modifiers. Choose from u k h I G H p P S D W e.", letters);
	for (const char *at = letters; *at; at++) {
		if (*at == 'p')
			modifiers->precise++;
		else if (strchr(at + 1, *at))
			return error__set(err, "the modifier '%c' is repeated. Give it once.", *at);
		else
			*find_switch(modifiers, *at) = true;
	}
	if (modifiers->precise > MAX_PRECISE)
		return error__set(err, "the modifier 'p' is given %u times. The most precise level is ppp.",
		                  modifiers->precise);
	return 0;
}

void modifiers__apply(const struct modifiers *modifiers, struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->attr;
	const bool privilege = modifiers->user || modifiers->kernel || modifiers->hypervisor;

	attr->exclude_user = privilege && !modifiers->user;
	attr->exclude_kernel = privilege && !modifiers->kernel;
	attr->exclude_hv = privilege && !modifiers->hypervisor;
	attr->exclude_idle = modifiers->non_idle;
	attr->exclude_host = modifiers->guest && !modifiers->host;
	attr->exclude_guest = modifiers->host && !modifiers->guest;
	attr->precise_ip = modifiers->precise & MAX_PRECISE;

	/* The kernel schedules a group as one, and takes these from its leader only. */
	attr->pinned = modifiers->pinned && evsel->leader == evsel;
	attr->exclusive = modifiers->exclusive && evsel->leader == evsel;

	evsel->request.privilege = privilege;
	evsel->request.max_precise = modifiers->max_precise;
	evsel->request.sample_read = modifiers->sample_read;
	evsel->request.weak_group = modifiers->weak_group;
}
