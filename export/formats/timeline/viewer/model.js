// What page_data.c wrote, and how to find things in it. The page works out no facts of its own. Times are
// nanoseconds since the trace's start, so they are exact for 104 days.
/* exported Lane, SpanLane, Timeline */
/* global CALLS, Kind, STATES, WHOLE */

/** @typedef {{count: number, code: string}} LaneData */
/** @typedef {{kind: number, slices: LaneData, cells: string}} SpanLaneData */
/** @typedef {{noun: string, drawn: number, unmeasured: number, columns: {title: string, form: string}[]}} SpanKind */
/** @typedef {{time: number, thread: number, cpu: number, reason: number}} Part */
/** @typedef {{thread: number, start: number, end: number, parts: Part[], chain: number}} Explanation */

/**
 * @typedef {object} TrackData
 * @property {string} name
 * @property {number} pid
 * @property {number} tid
 * @property {number} cpu
 * @property {number} running
 * @property {number} runnable
 * @property {number} samples
 * @property {number} spans
 * @property {LaneData[]} lanes
 * @property {SpanLaneData[]} spanLanes
 */

/**
 * Threads, frames and words are referred to by numbers that count from 1.
 * @typedef {object} TimelineData
 * @property {string} title
 * @property {string} version
 * @property {Record<string, any>} summary as `info --format json` has it
 * @property {string[]} caveats the filters, and then the warnings
 * @property {boolean} isSound
 * @property {boolean} isFiltered
 * @property {string} origin the trace's start, in digits
 * @property {number} start
 * @property {number} end
 * @property {number} grain no slice this long was merged
 * @property {number} activeThreads
 * @property {number} processes
 * @property {number} running
 * @property {number} switches
 * @property {number} delays
 * @property {number} samples
 * @property {number} calls
 * @property {string[]} events
 * @property {string[]} faults
 * @property {(TrackData | null)[]} cpus
 * @property {TrackData[]} disks
 * @property {TrackData[]} threads
 * @property {SpanKind[]} spanKinds by kind; null for those that are no spans
 * @property {string[]} words
 * @property {{thread: number, slice: LaneData}[]} worst
 * @property {Explanation[]} explanations of the longest waits
 * @property {string[][]} phrases the lines of their reasons and chains, by index
 * @property {{frame: number, samples: number, share: number}[]} hottest of the first flame graph, if there is one
 * @property {string[]} names
 * @property {number[]} frameFunctions
 * @property {number[]} frameFiles
 * @property {number[]} frameCallers
 * @property {number[]} frameInKernel
 * @property {number[]} frameIsNameless
 * @property {FlameData[]} flames
 */

/**
 * As struct sift_slice. In a merged one, `thread` and `frame` are the shares that are running and runnable.
 * @typedef {object} Slice
 * @property {Track} track
 * @property {number} lane
 * @property {number} index in the lane; -1 for one of the worst delays, which are kept apart
 * @property {number} start
 * @property {number} end
 * @property {number} kind
 * @property {boolean} open
 * @property {number} clipped
 * @property {number} cpu
 * @property {number} detail
 * @property {number} thread
 * @property {number} frame
 * @property {number} queued
 */

const DIGIT_VALUES = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach((digit, value) => {
	DIGIT_VALUES[digit.charCodeAt(0)] = value;
});

class NumberReader {
	/**
	 * @param {string} code
	 * @param {number} at
	 */
	constructor(code, at = 0) {
		this.code = code;
		this.at = at;
	}

	/** Exact up to 2^53. */
	next() {
		let number = 0;

		for (let scale = 1, digit = 32; digit >= 32; scale *= 32) {
			digit = DIGIT_VALUES[this.code.charCodeAt(this.at++)];
			number += (digit & 31) * scale;
		}
		return number;
	}

	nextExact() {
		let number = 0n;

		for (let shift = 0n, digit = 32; digit >= 32; shift += 5n) {
			digit = DIGIT_VALUES[this.code.charCodeAt(this.at++)];
			number |= BigInt(digit & 31) << shift;
		}
		return number;
	}
}

/** Slices in order of their starts, column by column. */
class Lane {
	/**
	 * @param {Track} track
	 * @param {number} number
	 * @param {LaneData} data
	 */
	constructor(track, number, { count, code }) {
		const reader = new NumberReader(code), next = () => reader.next();

		this.track = track;
		this.number = number;
		this.count = count;
		this.starts = new Float64Array(count);
		this.ends = new Float64Array(count);
		this.kinds = new Uint8Array(count);
		this.opens = new Uint8Array(count);
		this.clips = new Uint8Array(count);
		this.cpus = new Int32Array(count);
		this.details = new Uint32Array(count);
		this.threads = new Uint32Array(count);
		this.frames = new Uint32Array(count);
		/** @type {Float64Array | null} only if some slice was queued */
		this.queued = null;
		/** @type {{running: Float64Array, runnable: Float64Array} | null} */
		this.sums = null;
		for (let i = 0, last = 0; i < count; i++) {
			const head = next(), present = next(), length = next(), step = present & 1 ? next() : 0;

			this.kinds[i] = head >> 3;
			this.clips[i] = head >> 1 & 3;
			this.opens[i] = head & 1;
			this.starts[i] = last + (step % 2 ? 1 - step : step) / 2;
			this.ends[i] = last = this.starts[i] + length;
			this.cpus[i] = present & 2 ? next() - 1 : -1;
			this.details[i] = present & 4 ? next() : 0;
			this.threads[i] = present & 8 ? next() : 0;
			this.frames[i] = present & 16 ? next() : 0;
			if (present & 32) {
				this.queued = this.queued || new Float64Array(count);
				this.queued[i] = next();
			}
		}
	}

	/**
	 * @param {number} i
	 * @returns {Slice}
	 */
	at(i) {
		return {
			track: this.track, lane: this.number, index: i, start: this.starts[i], end: this.ends[i],
			kind: this.kinds[i], open: Boolean(this.opens[i]), cpu: this.cpus[i], detail: this.details[i],
			thread: this.threads[i], frame: this.frames[i], clipped: this.clips[i], queued: this.queued?.[i] || 0,
		};
	}

	/**
	 * The first slice that starts at `time` or later; `count` if there is none.
	 * @param {number} time
	 */
	from(time) {
		let low = 0;

		for (let high = this.count; low < high;) {
			const middle = (low + high) >>> 1;
			if (this.starts[middle] < time)
				low = middle + 1;
			else
				high = middle;
		}
		return low;
	}

	/**
	 * The first slice that reaches `time`.
	 * @param {number} time
	 */
	reaching(time) {
		const i = this.from(time);
		return i && this.ends[i - 1] >= time ? i - 1 : i;
	}

	/**
	 * The slice at `time`, or the nearest within `reach`. One too thin to point at wins over its wide neighbours,
	 * and any wins over idle time.
	 * @param {number} time
	 * @param {number} reach
	 */
	near(time, reach) {
		const after = this.from(time);
		/** @type {(i: number) => number} */
		const distance = i => Math.max(this.starts[i] - time, time - this.ends[i], 0);
		/** @type {(i: number) => number} */
		const rank = i => this.kinds[i] === Kind.IDLE ? 3 * reach + distance(i)
			: distance(i) + (this.ends[i] - this.starts[i] > reach ? reach : 0);
		const found = [after - 2, after - 1, after].filter(i => i >= 0 && i < this.count && distance(i) <= reach);

		return found.length ? this.at(found.sort((a, b) => rank(a) - rank(b))[0]) : null;
	}

	/**
	 * The slice at `time`, or the nearest however far that is. The lane must not be empty.
	 * @param {number} time
	 */
	nearest(time) {
		const i = Math.min(this.reaching(time), this.count - 1);
		return this.at(i && time - this.ends[i - 1] < this.starts[i] - time ? i - 1 : i);
	}

	/**
	 * How much of slice `i` is spent running, or else runnable; from 0 to 1.
	 * @param {number} i
	 * @param {boolean} running
	 */
	share(i, running) {
		if (this.kinds[i] === Kind.MERGED)
			return (running ? this.threads : this.frames)[i] / WHOLE;
		return Number(running ? this.kinds[i] === Kind.RUNNING || this.kinds[i] === Kind.CALL
			: this.kinds[i] === Kind.RUNNABLE);
	}

	/** The time in each state before each slice, so that a pixel costs the same however many it covers. */
	summed() {
		if (!this.sums) {
			const [running, runnable] = [new Float64Array(this.count + 1), new Float64Array(this.count + 1)];

			for (let i = 0; i < this.count; i++) {
				running[i + 1] = running[i] + this.share(i, true) * (this.ends[i] - this.starts[i]);
				runnable[i + 1] = runnable[i] + this.share(i, false) * (this.ends[i] - this.starts[i]);
			}
			this.sums = { running, runnable };
		}
		return this.sums;
	}
}

/** Its number follows those of the track's other lanes. */
class SpanLane extends Lane {
	/**
	 * @param {Track} track
	 * @param {number} number
	 * @param {SpanLaneData} data
	 */
	constructor(track, number, { kind, slices, cells }) {
		const reader = new NumberReader(cells);

		super(track, number, slices);
		this.kind = kind;
		this.cells = cells;
		this.offsets = new Uint32Array(this.count);
		/** The word in each span's first column, such as its error or its operation; 0 for none. */
		this.tags = new Uint32Array(this.count);
		for (let i = 0; i < this.count; i++) {
			this.offsets[i] = reader.at;
			for (let known = this.kinds[i] === Kind.MERGED ? 0 : reader.next(), column = 0; known >> column; column++) {
				const value = known >> column & 1 && reader.next();
				if (!column)
					this.tags[i] = value;
			}
		}
	}

	/**
	 * The own columns of a span, with null for those that it lacks.
	 * @param {number} i
	 */
	cellsOf(i) {
		const reader = new NumberReader(this.cells, this.offsets[i]), cells = [];

		for (let known = reader.next(); known; known >>= 1)
			cells.push(known & 1 ? reader.nextExact() : null);
		return cells;
	}

	/** @type {(i: number, running: boolean) => number} */
	share(i, running) {
		return this.kinds[i] === Kind.MERGED ? super.share(i, running) : Number(running);
	}
}

class Track {
	/**
	 * @param {TrackData} data
	 * @param {number} number of a thread; 0 for a CPU or a disk
	 */
	constructor(data, number) {
		this.data = data;
		this.number = number;
		this.name = number || data.name ? data.name : data.cpu < 0 ? 'any CPU' : `CPU ${data.cpu}`;
		this.label = number ? `${this.name} (${data.tid})` : this.name;
		this.lanes = data.lanes.map((lane, i) => new Lane(this, i, lane));
		this.spanLanes = data.spanLanes.filter(lane => lane.slices.count)
			.map((lane, i) => new SpanLane(this, Math.max(CALLS, this.lanes.length) + i, lane));
		this.hasSlices = this.lanes.length + this.spanLanes.length > 0;
		this.calls = this.lanes.slice(CALLS).reduce((sum, lane) => sum + lane.count, 0);
		/** Among the threads, the busiest first. */
		this.rank = 0;
	}

	/**
	 * @param {number} number
	 * @returns {Lane | null} null if it is empty
	 */
	lane(number) {
		return this.lanes[number]?.count ? this.lanes[number] : this.spanLane(number);
	}

	/** @param {number} number */
	spanLane(number) {
		return this.spanLanes.find(lane => lane.number === number) || null;
	}
}

class Timeline {
	/** @param {TimelineData} data */
	constructor(data) {
		this.data = data;
		this.start = data.start;
		this.end = Math.max(data.end, data.start + 1);
		this.cpus = data.cpus.flatMap(cpu => cpu ? [new Track(cpu, 0)] : []);
		this.disks = data.disks.map(disk => new Track(disk, 0));
		this.threads = data.threads.map((thread, i) => new Track(thread, i + 1));
		this.worst = data.worst.map(({ thread, slice }) =>
			({ ...new Lane(this.thread(thread), STATES, slice).at(0), index: -1 }));
		this.explanations = new Map(data.explanations.map(each => [`${each.thread} ${each.start} ${each.end}`, each]));
		/** Those that have slices, the busiest first. */
		this.active = this.threads.filter(thread => thread.hasSlices).sort((a, b) =>
			b.data.running - a.data.running || b.calls - a.calls || b.data.samples - a.data.samples ||
			b.data.spans - a.data.spans);
		this.tracks = [...this.cpus, ...this.disks, ...this.active];
		this.active.forEach((thread, rank) => {
			thread.rank = rank;
		});
	}

	/** @param {number} number */
	thread(number) {
		return this.threads[number - 1];
	}

	/** @param {number} number */
	cpu(number) {
		return number < 0 ? undefined : this.cpus.find(cpu => cpu.data.cpu === number);
	}

	/**
	 * What a span is called, and the word that goes with that; each may be 0. A request's name is its track's.
	 * @param {SpanLane} lane
	 * @param {number} i
	 */
	wordsOf({ kind, kinds, details, tags }, i) {
		if (kinds[i] === Kind.MERGED)
			return [0, 0];
		return kind === Kind.REQUEST ? [tags[i], 0]
			: [details[i], this.data.spanKinds[kind].columns[0].form === 'word' ? tags[i] : 0];
	}

	/**
	 * The longest spans, as far as no merged one can be longer. A request counts from its issue.
	 * @param {number} most
	 */
	longestSpans(most) {
		/** @type {(span: Slice) => number} */
		const length = ({ start, end, queued }) => end - start - queued;
		/** @type {Slice[]} */
		let found = [];
		let least = this.data.grain;
		const trim = () => found.sort((a, b) => length(b) - length(a)).slice(0, most);

		for (const lane of this.tracks.flatMap(track => track.spanLanes)) {
			for (let i = 0; i < lane.count; i++) {
				if (lane.kinds[i] !== Kind.MERGED && lane.ends[i] - lane.starts[i] - (lane.queued?.[i] || 0) >= least)
					found.push(lane.at(i));
				if (found.length > 2 * most) {
					found = trim();
					least = length(found[most - 1]) + 1;
				}
			}
		}
		return trim();
	}

	/**
	 * Whether the trace shows that a slice's CPU had no task as it began.
	 * @param {Slice} slice
	 */
	beganInIdle({ cpu, start }) {
		const lane = this.cpu(cpu)?.lane(STATES);
		const i = lane ? lane.reaching(start + 1) : 0;

		return lane?.kinds[i] === Kind.IDLE && lane.starts[i] <= start;
	}

	/** @param {number} frame */
	functionOf(frame) {
		return this.data.names[this.data.frameFunctions[frame - 1]];
	}

	/** @param {number} frame */
	fileOf(frame) {
		return this.data.names[this.data.frameFiles[frame - 1]];
	}

	/**
	 * The entry of a slice among the worst delays, if it has one.
	 * @param {Slice | null} slice
	 */
	ranked(slice) {
		return this.worst.find(({ track, kind, end }) => slice?.track === track && slice.kind === kind &&
			slice.end === end);
	}

	/**
	 * What `why` says of a wait, if it is among the longest.
	 * @param {Slice} slice
	 */
	explanation({ track, lane, start, end }) {
		return lane === STATES ? this.explanations.get(`${track.number} ${start} ${end}`) : undefined;
	}

	/**
	 * In seconds by the recording's own clock, as --time takes it.
	 * @param {number} time
	 */
	traceSeconds(time) {
		const digits = String(BigInt(this.data.origin) + BigInt(Math.round(time))).padStart(10, '0');
		return `${digits.slice(0, -9)}.${digits.slice(-9)}`;
	}
}
