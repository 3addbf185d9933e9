// What can be selected of the profile's tracks: all, a name, a process or a thread. Each is a group.
/* global groupBy, maxBy, formatCount, formatAmount */
/* exported Threads */
'use strict';

class Threads {
	constructor(profile) {
		const main = profile.events[profile.event] || profile.events[profile.waits];
		const group = (key, label, members) => ({ key, label, threads: members,
			tracks: members.flatMap(thread => thread.tracks),
			weight: members.reduce((sum, thread) => sum + thread.weight, 0) });
		const busiestFirst = groups => groups.sort((a, b) => b.weight - a.weight);
		const many = members => `(${formatCount(members.length, 'thread')})`;

		// A thread keeps its id when it execs or is renamed, and goes by its last name.
		const threadOf = track => profile.isDiff ? track.name : track.tid;
		const threads = groupBy(profile.tracks, threadOf).map(tracks => {
			tracks.sort((a, b) => profile.cells.time[a.end - 1] - profile.cells.time[b.end - 1]);

			const { name, pid, tid } = tracks[tracks.length - 1];
			const id = pid === tid ? `${tid}` : `${pid}/${tid}`;
			const thread = { key: profile.isDiff ? `=${name}` : `t${tid}`, name, pid, tid, tracks,
				isThread: true, label: profile.isDiff ? name : `${name} ${id}`,
				names: [...new Set(tracks.map(track => track.name))],
				weight: tracks.reduce((sum, track) =>
					sum + (track.event === main ? track.weight : 0), 0) };

			return Object.assign(thread, { threads: [thread] });
		});
		const processOf = thread => profile.isDiff ? thread : thread.pid;
		const processes = groupBy(busiestFirst(threads), processOf).map(members => {
			const { name, pid } = maxBy(members, thread => thread.pid === thread.tid);

			if (members.length === 1)
				return members[0];
			members.forEach(thread => Object.assign(thread, { isNested: true }));
			return group(`p${pid}`, `${name} ${pid} ${many(members)}`, members);
		});
		const namesakes = groupBy(threads, thread => thread.name).filter(members => members.length > 1)
			.map(members =>
				group(`=${members[0].name}`, `All named ${members[0].name} ${many(members)}`, members));
		const rows = busiestFirst(processes).flatMap(each => each.isThread ? [each] : [each, ...each.threads]);

		this.all = group('', 'All threads', threads);
		this.lanes = [...processes.length > 1 ? [this.all] : [], ...rows];
		if (profile.heap) {
			const peak = profile.heap.bytes.reduce((most, bytes) => Math.max(most, bytes));

			this.lanes.unshift({ ...this.all, peak,
				label: `In use, up to ${formatAmount(peak, 'bytes')}` });
		}
		this.choices = [this.all, ...busiestFirst(namesakes), ...rows];
		this.byKey = new Map(this.choices.map(each => [each.key, each]));
	}
}
