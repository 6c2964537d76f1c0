// Which tracks are shown, in what order, and where each of their lanes is.
/* exported Rows, THREAD_ORDERS */
/* global CALLS, GAPS, SAMPLES, STATES, Search, countedText */

/**
 * A heading if it has no track. The first row of a track has its name and its gaps.
 * @typedef {object} Row
 * @property {number} top
 * @property {number} height
 * @property {string} heading
 * @property {Track | null} track
 * @property {Lane | null} lane
 * @property {boolean} isFirst
 */

/** @type {Record<string, (a: Track, b: Track) => number>} */
const THREAD_ORDERS = {
	'Busiest first': (a, b) => a.rank - b.rank,
	'Most delayed first': (a, b) => b.data.runnable - a.data.runnable,
	'By process': (a, b) => a.data.pid - b.data.pid || a.data.tid - b.data.tid,
	'By name': (a, b) => Number(a.name > b.name) - Number(a.name < b.name),
};

const [HEADING_HEIGHT, TRACK_HEIGHT, SAMPLES_HEIGHT, CALL_HEIGHT] = [26, 22, 9, 17];
const [SPAN_HEIGHT, FOLDED_SPAN_HEIGHT] = [16, 3];
const MOST_UNFOLDED_SPAN_LANES = 8;
const PINNED = 'In this delay';
const FIRST_UNFOLDED = 8;
const MOST_OPEN_CPUS = 32;

class Rows {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		this.timeline = timeline;
		this.order = Object.values(THREAD_ORDERS)[0];
		this.search = new Search(timeline, '');
		/** @type {Track[]} shown again, above all others */
		this.pinned = [];
		/** Those whose calls are shown, and whose spans have room for their names. */
		this.unfolded = new Set([
			...timeline.active.filter(thread => thread.calls).slice(0, FIRST_UNFOLDED),
			...timeline.tracks.filter(({ calls, spanLanes: { length } }) =>
				!calls && length && length <= MOST_UNFOLDED_SPAN_LANES),
		]);
		/** The headings whose sections are hidden. */
		this.shut = new Set(timeline.cpus.length > MOST_OPEN_CPUS ? ['CPUs'] : []);
		/** @type {Span} depths that have no call in it get no row */
		this.view = timeline;
		/** @type {Row[]} */
		this.all = [];
		/** @type {Map<Track, Row>} the topmost of each */
		this.firsts = new Map();
		this.height = 0;
		this.arrange();
	}

	/**
	 * Pins all who had a part in a delay, so that they can be seen together; or with null, nobody.
	 * @param {Slice | null} delay
	 */
	pin(delay) {
		const { timeline } = this;
		const parts = delay && timeline.explanation(delay)?.parts || [];
		const parties = delay ? [
			timeline.cpu(delay.cpu), delay.track, ...parts.map(({ cpu }) => timeline.cpu(cpu)),
			...[delay, ...parts].map(({ thread }) => timeline.thread(thread)),
		] : [];

		this.shut.delete(PINNED);
		this.pinned = [...new Set(parties)].flatMap(track => track?.hasSlices ? [track] : []);
		this.arrange();
	}

	/**
	 * Folds or unfolds the calls and spans of a track, or the section under a heading.
	 * @param {Row} row
	 */
	fold({ track, heading }) {
		if (track && !this.unfolded.delete(track))
			this.unfolded.add(track);
		if (!track && !this.shut.delete(heading))
			this.shut.add(heading);
		this.arrange();
	}

	/** @param {Span} view */
	follow(view) {
		this.view = view;
		if (this.timeline.data.calls)
			this.arrange();
	}

	arrange() {
		const { timeline: { active, cpus, disks }, search } = this;
		const found = active.filter(thread => search.finds(thread));
		// What is found on a CPU or a disk is best seen beside the threads.
		const narrows = search.isSet && (found.length > 0 || ![...cpus, ...disks].some(track => search.finds(track)));
		const threads = (narrows ? found : [...active]).sort(this.order);

		this.all = [];
		this.firsts.clear();
		this.height = 0;
		this.addSection(PINNED, this.pinned);
		this.addSection('CPUs', cpus);
		this.addSection('Disks', disks);
		this.addSection(`${narrows ? `${threads.length} of ` : ''}${countedText(active.length, 'thread')}`,
			threads, narrows);
	}

	/**
	 * Keeps the threads that a search finds, and opens the sections in which it finds anything else.
	 * @param {string} text
	 * @returns {Row | undefined} that of the best match
	 */
	find(text) {
		const search = this.search = new Search(this.timeline, text);

		for (const [heading, tracks] of Object.entries({ CPUs: this.timeline.cpus, Disks: this.timeline.disks }))
			if (tracks.some(track => search.finds(track)))
				this.shut.delete(heading);
		this.arrange();

		const named = this.all.filter(({ track }) => track && search.named.has(track));
		return named.find(({ track }) => track?.number) || named[0] ||
			this.all.find(({ track }) => track && search.finds(track));
	}

	/** @param {Slice} slice */
	rowOf({ track, lane }) {
		return this.all.find(row => row.track === track && (lane === GAPS ? row.isFirst : row.lane?.number === lane));
	}

	/**
	 * @param {string} heading
	 * @param {Track[]} tracks
	 * @param {boolean} evenIfEmpty
	 */
	addSection(heading, tracks, evenIfEmpty = false) {
		if (tracks.length || evenIfEmpty)
			this.add({ height: HEADING_HEIGHT, heading });
		for (const track of this.shut.has(heading) ? [] : tracks) {
			const [states, samples] = [track.lane(STATES), track.lane(SAMPLES)];
			const spans = [...track.spanLanes], isUnfolded = this.unfolded.has(track);
			const first =
				this.add({ height: TRACK_HEIGHT, track, lane: states || samples || spans.shift(), isFirst: true });

			if (!this.firsts.has(track))
				this.firsts.set(track, first);
			if (states && samples)
				this.add({ height: SAMPLES_HEIGHT, track, lane: samples });
			for (const lane of spans)
				this.add({ height: isUnfolded ? SPAN_HEIGHT : FOLDED_SPAN_HEIGHT, track, lane });
			for (const lane of isUnfolded ? track.lanes.slice(CALLS) : [])
				if (lane.starts[lane.reaching(this.view.start)] <= this.view.end)
					this.add({ height: CALL_HEIGHT, track, lane });
		}
	}

	/** @param {Partial<Row> & {height: number}} part */
	add(part) {
		const row = { top: this.height, heading: '', track: null, lane: null, isFirst: false, ...part };

		this.all.push(row);
		this.height += row.height;
		return row;
	}

	/**
	 * Those that lie between two heights.
	 * @param {number} top
	 * @param {number} bottom
	 */
	between(top, bottom) {
		return this.all.filter(row => row.top + row.height > top && row.top <= bottom);
	}

	/**
	 * Whether it has lanes below its first that can fold.
	 * @param {Track} track
	 */
	static canFold(track) {
		return track.calls > 0 || track.spanLanes.length > Number(!track.lane(STATES) && !track.lane(SAMPLES));
	}

	/**
	 * @param {Row | undefined} row
	 * @param {number} time
	 * @param {number} reach
	 */
	static sliceAt(row, time, reach) {
		return (row?.isFirst && row.track?.lane(GAPS)?.near(time, reach)) || row?.lane?.near(time, reach) || null;
	}
}
