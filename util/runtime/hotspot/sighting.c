/* What has been read of the VM's memory, and whether it is still there. */
#include <sys/uio.h>

#include "util/runtime/hotspot/jvm.h"
#include "util/sys/procfs.h"

/* Code or a class that ran is freed only by a later collection. If it was seen this long before, that has happened. */
#define RECENT_NS (250 * NSEC_PER_MSEC)

void *jvm__keep(struct jvm *jvm, size_t size)
{
	jvm->kept_bytes += size;
	return arena__alloc(&jvm->arena, size);
}

void jvm__forget_all(struct jvm *jvm)
{
	hashmap__free(&jvm->methods);
	hashmap__free(&jvm->blobs);
	hashmap__free(&jvm->sites);
	arena__free(&jvm->arena);
	jvm->kept_bytes = 0;
}

static void take_unloaded(struct jvm *jvm, u64 count)
{
	struct unloading *unloading = &jvm->unloading;

	if (count <= unloading->count)
		return;

	const u64 now = clock_ns(jvm->host->clock);

	unloading->previous_at = count - unloading->count > 1 ? now : unloading->noticed_at;
	unloading->noticed_at = now;
	unloading->count = count;
	runtime_host__hurry(jvm->host);
}

void jvm__count_unloaded(struct jvm *jvm)
{
	u64 count = 0;

	if (jvm->unloading.counter)
		procfs__read_memory(jvm->memory.pid, jvm->unloading.counter, &count, sizeof(count));
	take_unloaded(jvm, count);
}

u64 vm_sighting__add(struct vm_sighting *sighting, struct jvm *jvm, u64 address, u8 size)
{
	const u64 value = process_memory__number(&jvm->memory, address, size);

	sighting->witnesses[sighting->count++] = (struct witness){ address, value, size };
	return value;
}

bool vm_sighting__holds(struct vm_sighting *sighting, struct jvm *jvm, u64 time)
{
	if (time <= sighting->seen_at || sighting->is_gone)
		return time <= sighting->seen_at;

	const u64 now = clock_ns(jvm->host->clock);
	struct iovec local[MOST_WITNESSES + 1], remote[MOST_WITNESSES + 1];
	u64 values[MOST_WITNESSES] = { 0 }, unloaded = 0;
	const size_t count = sighting->count + (jvm->unloading.counter != 0);

	for (u8 i = 0; i < sighting->count; i++) {
		const struct witness *witness = &sighting->witnesses[i];

		local[i] = (struct iovec){ &values[i], witness->size };
		remote[i] = (struct iovec){ (void *)(uintptr_t)witness->address, witness->size };
	}
	local[sighting->count] = (struct iovec){ &unloaded, sizeof(unloaded) };
	remote[sighting->count] = (struct iovec){ (void *)(uintptr_t)jvm->unloading.counter, sizeof(unloaded) };
	process_vm_readv(jvm->memory.pid, local, count, remote, count, 0);
	take_unloaded(jvm, unloaded);
	for (u8 i = 0; i < sighting->count; i++)
		sighting->is_gone |= values[i] != sighting->witnesses[i].value;
	if (!sighting->is_gone)
		sighting->seen_at = MAX(now, time);
	else if (vm_sighting__is_recent(sighting, time))
		runtime_host__hurry(jvm->host);
	return !sighting->is_gone;
}

bool vm_sighting__is_recent(const struct vm_sighting *sighting, u64 time)
{
	return time - sighting->seen_at < RECENT_NS;
}

u64 vm_sighting__doubt_until(const struct vm_sighting *sighting, const struct jvm *jvm)
{
	return jvm->unloading.previous_at > sighting->ran_at ? jvm->unloading.noticed_at : 0;
}

/* Up to five bytes, each of 192 or more with another after it. From 20 on, all bytes count from one. */
u32 jvm__take_number(const struct jvm *jvm, struct cursor *stream)
{
	const u32 first_byte = jvm->version >= 20;
	u32 sum = 0;

	for (u32 i = 0, byte = UINT8_MAX; i < 5 && byte >= 192; i++) {
		byte = cursor__u8(stream);
		sum += (byte - first_byte) << 6 * i;
	}
	return sum;
}
