// What the search box finds: tracks by their labels, and spans by their names.
/* exported Search */

class Search {
	/**
	 * @param {Timeline} timeline
	 * @param {string} text
	 */
	constructor(timeline, text) {
		const query = text.trim().toLowerCase();
		/** @type {(name: string) => boolean} */
		const fits = name => Boolean(query) && name.toLowerCase().includes(query);
		/** @type {(track: Track) => boolean} */
		const isNamed = ({ name, label, number, data }) => /^\d+$/.test(query)
			? fits(name) || (number > 0 && [data.tid, data.pid].includes(Number(query))) : fits(label);

		this.timeline = timeline;
		this.isSet = Boolean(query);
		/** By number: whether each word fits. */
		this.words = [false, ...timeline.data.words.map(fits)];
		this.named = new Set(timeline.tracks.filter(isNamed));
		/** Those that have a span that fits. */
		this.lanes = new Set(!this.words.includes(true) ? [] : timeline.tracks.flatMap(track => track.spanLanes)
			.filter(lane => this.firstIn(lane, 0) < lane.count));
	}

	/**
	 * The first span that fits, from one index up to another; that other if there is none.
	 * @param {SpanLane} lane
	 * @param {number} from
	 * @param {number} end
	 */
	firstIn(lane, from, end = lane.count) {
		let i = from;

		while (i < end && !this.timeline.wordsOf(lane, i).some(word => this.words[word]))
			i++;
		return i;
	}

	/** @param {Track} track */
	finds(track) {
		return this.named.has(track) || track.spanLanes.some(lane => this.lanes.has(lane));
	}

	/**
	 * The span that fits and comes next in time, going round at the end.
	 * @param {Slice | null} last
	 * @param {number} time to start from, if there is no last one
	 * @returns {Slice | null}
	 */
	nextSpan(last, time) {
		const lanes = [...this.lanes];
		const lastLane = lanes.findIndex(lane => lane.track === last?.track && lane.number === last.lane);
		// Of those that begin together, the earlier lanes' have had their turn.
		const later = lanes.flatMap((lane, place) => {
			const i = this.firstIn(lane, !last ? lane.from(time)
				: place === lastLane ? last.index + 1 : lane.from(last.start + Number(place < lastLane)));
			return i < lane.count ? [lane.at(i)] : [];
		});

		if (!later.length)
			return lanes.length ? this.nextSpan(null, -Infinity) : null;
		return later.reduce((first, span) => span.start < first.start ? span : first);
	}
}
