// Draws the rows that are on the screen. The work follows the number of pixels, not of slices.
/* exported GUTTER, Painter, fitCanvas, pageColors, spanColorName, threadColor */
/* global CALLS, CLIPPED_START, GAPS, Kind, Rows, SAMPLES, STATES, SpanLane, percentText */

/** @typedef {{start: number, end: number}} Span */

const GUTTER = innerWidth < 600 ? 132 : 176;
const NARROW = 2;
/** More slices of different threads than this in one pixel get no thread's colour. */
const CROWD = 4;
const LEAST_LABELLED = 12;
const MOST_ARROWS = 60;
const THREAD_COLORS = ['#4f86ec', '#d96fb0', '#23adbd', '#9674e8', '#b38a6d', '#6f8fb8', '#8fa34f', '#c484d6',
	'#4aa6e6', '#3fa895', '#6f74dd', '#a5889f'];
const CALL_COLORS = ['#f6c667', '#f3b562', '#f7d488', '#efc07a', '#f2cf6b', '#f5bb7c'];
const KERNEL_CALL_COLORS = ['#f2968a', '#ef8a80', '#f4a797'];

/** @param {number} kind */
function spanColorName(kind) {
	return {
		[Kind.SYSCALL]: 'syscall', [Kind.VM_EXIT]: 'exit', [Kind.WORK]: 'work', [Kind.INTERRUPT]: 'irq',
		[Kind.SOFTIRQ]: 'softirq', [Kind.LOCK_WAIT]: 'lock', [Kind.REQUEST]: 'request',
	}[kind];
}

/** @param {Track} thread */
function threadColor(thread) {
	return thread.hasSlices ? THREAD_COLORS[thread.rank % THREAD_COLORS.length] : '#9aa5b5';
}

/** The custom properties of page.css, which follow the theme. */
function pageColors() {
	const style = getComputedStyle(document.body);
	const names = ['card', 'band', 'line', 'grid', 'text', 'muted', 'accent', 'running', 'runnable', 'blocked', 'disk',
		'off', 'crowd', 'gap', 'user', 'kernel', 'syscall', 'exit', 'work', 'irq', 'softirq', 'lock', 'request',
		'queued'];

	return Object.fromEntries([['font', style.fontFamily],
		...names.map(name => [name, style.getPropertyValue(`--${name}`).trim()])]);
}

/**
 * Clears a canvas, and gives it a pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 */
function fitCanvas(canvas) {
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

	canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
	canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.textBaseline = 'middle';
	return pen;
}

/** One drawing of a chart. */
class Painter {
	/** @param {Chart} chart */
	constructor(chart) {
		this.chart = chart;
		this.timeline = chart.timeline;
		this.view = chart.view;
		this.colors = pageColors();
		this.pen = fitCanvas(chart.canvas);
		this.width = chart.canvas.clientWidth;
		this.height = chart.canvas.clientHeight;
		this.top = chart.stage.scrollTop;
		this.scale = (this.width - GUTTER) / (this.view.end - this.view.start);
	}

	/** @param {number[]} ticks times that get a line */
	paint(ticks) {
		const { pen, chart } = this;
		const rows = chart.rows.between(this.top, this.top + this.height);

		pen.translate(0, -this.top);
		for (const tick of ticks)
			this.box(this.colors.grid, Math.round(this.x(tick)), this.top, 1, this.height);
		rows.forEach(row => this.paintName(row));
		pen.beginPath();
		pen.rect(GUTTER, this.top, this.width, this.height);
		pen.clip();
		pen.font = `500 11px ${this.colors.font}`;
		for (const cpu of this.timeline.cpus)
			this.paintGaps(cpu, this.top, this.height, 0.07);
		rows.forEach(row => this.paintRow(row));
		this.paintArrows(rows);
		for (const slice of [chart.pointed, chart.chosen])
			if (slice)
				this.paintOutline(rows, slice);
	}

	/**
	 * Kept near the canvas, since far coordinates lose precision.
	 * @param {number} time
	 */
	x(time) {
		return Math.max(-1, Math.min(this.width + 9, GUTTER + (time - this.view.start) * this.scale));
	}

	/** @type {(color: string, x: number, y: number, width: number, height: number, alpha?: number) => void} */
	box(color, x, y, width, height, alpha = 1) {
		this.pen.globalAlpha = alpha;
		this.pen.fillStyle = color;
		this.pen.fillRect(x, y, width, height);
		this.pen.globalAlpha = 1;
	}

	/**
	 * Cut to fit, or left out. Returns its width.
	 * @type {(text: string, color: string, x: number, y: number, room: number) => number}
	 */
	write(text, color, x, y, room) {
		let shown = text;

		if (room < 18)
			return 0;
		for (let width = this.pen.measureText(text).width; width > room; width = this.pen.measureText(shown).width) {
			const length = Math.min(shown.length - 2, Math.floor(shown.length * room / width));
			if (length < 2)
				return 0;
			shown = `${text.slice(0, length)}…`;
		}
		this.pen.fillStyle = color;
		this.pen.fillText(shown, x, y + 0.5);
		return this.pen.measureText(shown).width;
	}

	/** @param {Row} row */
	paintName({ track, lane, heading, isFirst, top, height }) {
		const { pen, colors } = this;
		const middle = top + height / 2;

		if (!track) {
			this.box(colors.band, 0, top + 2, this.width, height - 4);
			pen.font = `600 11px ${colors.font}`;
			this.write(`${this.chart.rows.shut.has(heading) ? '▸' : '▾'} ${heading}`,
				colors.muted, 14, middle, GUTTER - 20);
		} else if (isFirst) {
			const { running, tid } = track.data;
			const busy = percentText(running / (this.timeline.end - this.timeline.start)).replace(/\.\d+/, '');
			const note = track.number ? String(tid) : running ? busy.replace('<', '') : '';
			const mark = !Rows.canFold(track) ? '' : this.chart.rows.unfolded.has(track) ? '▾ ' : '▸ ';
			const left = track.number ? 28 : 14;

			pen.font = `11px ${colors.font}`;
			const right = GUTTER - 10 - pen.measureText(note).width;
			this.write(note, colors.muted, right, middle, GUTTER);
			if (track.number)
				this.box(threadColor(track), 14, middle - 4, 8, 8);
			pen.font = `${track === this.chart.chosen?.track ? 700 : 400} 12px ${colors.font}`;
			this.write(mark + track.name, this.chart.rows.search.named.has(track) ? colors.accent : colors.text,
				left, middle, right - left - 6);
		} else if (lane instanceof SpanLane && height > LEAST_LABELLED &&
			lane === track.spanLanes.find(({ kind }) => kind === lane.kind)) {
			pen.font = `11px ${colors.font}`;
			this.write(`${this.timeline.data.spanKinds[lane.kind].noun}s`, colors.muted, 38, middle, GUTTER - 44);
		}
	}

	/**
	 * Calls `wide` for each slice in view that has room, and `narrow` for those that start in one pixel.
	 * @param {Lane} lane
	 * @param {(i: number, x: number, width: number) => void} wide
	 * @param {(first: number, end: number, x: number, width: number) => void} narrow
	 */
	walk(lane, wide, narrow) {
		/** @type {(i: number) => boolean} */
		const isWide = i => (lane.ends[i] - lane.starts[i]) * this.scale >= NARROW;

		for (let i = lane.reaching(this.view.start); i < lane.count && lane.starts[i] <= this.view.end;) {
			const x = this.x(lane.starts[i]), pixel = Math.min(Math.floor(x), this.width - 1);

			if (isWide(i)) {
				wide(i, x, this.x(lane.ends[i]) - x);
				i++;
				continue;
			}
			let end = Math.max(i + 1, lane.from(this.view.start + (pixel + 1 - GUTTER) / this.scale));
			end -= Number(isWide(end - 1));
			narrow(i, end, pixel, Math.max(1, Math.floor(this.x(lane.ends[end - 1])) - pixel));
			i = end;
		}
	}

	/** @param {Row} row */
	paintRow(row) {
		const { lane, track, top, height } = row;

		if (lane instanceof SpanLane)
			this.paintSpans(lane, top + (row.isFirst ? 5 : 0), height - (row.isFirst ? 6 : 1));
		else if (lane?.number === STATES)
			this.paintStates(lane, top + 2, height - 4);
		else if (lane?.number === SAMPLES)
			this.paintSamples(lane, top + (row.isFirst ? 3 : 0), height - (row.isFirst ? 6 : 2));
		else if (lane && lane.number >= CALLS)
			this.paintCalls(lane, top, height - 1);
		if (track && row.isFirst)
			this.paintGaps(track, top + 1, height - 2, 0.8);
	}

	/**
	 * Many slices as one bar, as high as the time that they were running, and above that runnable.
	 * @type {(running: number, runnable: number, color: string, area: number[]) => void}
	 */
	paintBlend(running, runnable, color, [x, y, width, height]) {
		const [low, high] = [running, runnable].map(share => share && Math.min(height, 3 + share * (height - 3)));
		const shrink = Math.min(1, height / (low + high));

		this.box(color, x, y + height - low * shrink, width, low * shrink);
		this.box(this.colors.runnable, x, y + height - (low + high) * shrink, width, high * shrink);
	}

	/** @type {(lane: Lane, y: number, height: number) => void} */
	paintStates(lane, y, height) {
		const { colors, timeline } = this;
		const isCpu = !lane.track.number;
		/** @type {(i: number) => string} */
		const runningColor = i => !isCpu ? colors.running
			: lane.kinds[i] !== Kind.RUNNING ? colors.crowd : threadColor(timeline.thread(lane.threads[i]));

		this.walk(lane, (i, x, width) => {
			const kind = lane.kinds[i], left = Math.max(x, GUTTER) + 5;

			if (kind === Kind.MERGED) {
				this.paintBlend(lane.share(i, true), lane.share(i, false), runningColor(i), [x, y, width, height]);
			} else if (kind === Kind.RUNNING || kind === Kind.RUNNABLE) {
				const isRunning = kind === Kind.RUNNING;
				const label = isCpu ? timeline.thread(lane.threads[i]).name
					: !isRunning ? 'runnable' : lane.cpus[i] < 0 ? 'running' : `CPU ${lane.cpus[i]}`;

				this.box(isRunning ? runningColor(i) : colors.runnable, x, y, width - (width > 4 ? 0.5 : 0), height,
					lane.opens[i] || lane.clips[i] ? 0.65 : 1);
				if (x + width - left > (isCpu ? 28 : 52))
					this.write(label, isRunning ? '#fff' : '#3b2600', left, y + height / 2, x + width - left - 3);
			} else if (kind !== Kind.IDLE) {
				this.paintAbsence(lane, i, [x, y, width, height]);
			}
		}, (first, end, x, width) => {
			const { running, runnable } = lane.summed();
			const length = Math.max(width / this.scale, lane.ends[end - 1] - lane.starts[first]);
			/** @type {(i: number) => string} */
			const colorNear = i => runningColor(lane.kinds[i] !== Kind.IDLE ? i : i > first ? i - 1 : i + 1);
			const color = colorNear((first + end) >>> 1);
			const isCrowd = end - first > CROWD && [first, end - 1].some(i => colorNear(i) !== color);

			this.paintBlend((running[end] - running[first]) / length, (runnable[end] - runnable[first]) / length,
				isCrowd ? colors.crowd : color, [x, y, width, height]);
		});
	}

	/** @type {(lane: Lane, i: number, area: number[]) => void} */
	paintAbsence(lane, i, [x, y, width, height]) {
		const { colors } = this;

		if (lane.kinds[i] === Kind.UNKNOWN)
			this.box(colors.gap, x, y + height / 2 - 0.5, width, 1, 0.45);
		else if (lane.details[i] === 'D'.charCodeAt(0))
			this.box(colors.disk, x, y + height / 2 - 4, width, 8);
		else
			this.box(lane.kinds[i] === Kind.BLOCKED ? colors.blocked : colors.off, x, y + height / 2 - 2, width, 4);
	}

	/** @type {(lane: Lane, y: number, height: number) => void} */
	paintSamples(lane, y, height) {
		const { colors, timeline } = this;
		/** @type {(i: number) => string} */
		const colorOf = i => {
			if (lane.kinds[i] === Kind.MERGED)
				return colors.muted;
			if (!lane.track.number)
				return threadColor(timeline.thread(lane.threads[i]));
			return timeline.data.frameInKernel[lane.frames[i] - 1] ? colors.kernel : colors.user;
		};

		this.walk(lane, (i, x, width) => this.box(colorOf(i), x, y, width, height, 0.6), (first, end, x, width) =>
			this.box(colorOf((first + end) >>> 1), x, y, Math.max(width, 1.5), height,
				Math.min(1, 0.65 + 0.1 * (end - first))));
	}

	/** @type {(lane: Lane, y: number, height: number) => void} */
	paintCalls(lane, y, height) {
		const { data } = this.timeline;
		/** @type {(i: number) => string} */
		const colorOf = i => {
			const frame = lane.frames[i] - 1;
			const palette = data.frameInKernel[frame] ? KERNEL_CALL_COLORS : CALL_COLORS;
			return lane.kinds[i] === Kind.MERGED ? this.colors.off
				: palette[data.frameFunctions[frame] % palette.length];
		};

		this.walk(lane, (i, x, width) => {
			const left = Math.max(x, GUTTER) + 4;

			this.box(colorOf(i), x, y, width - (width > 4 ? 1 : 0), height);
			if (lane.kinds[i] === Kind.CALL)
				this.write(this.timeline.functionOf(lane.frames[i]), '#2b1d00',
					left, y + height / 2, x + width - left - 3);
		}, (first, end, x, width) => this.box(colorOf((first + end) >>> 1), x, y, width, height));
	}

	/**
	 * While a search finds any spans, the others are pale.
	 * @type {(lane: SpanLane, y: number, height: number) => void}
	 */
	paintSpans(lane, y, height) {
		const { colors, timeline } = this, { search } = this.chart.rows;
		/** @type {(i: number) => string} */
		const colorOf = i => colors[spanColorName(lane.kinds[i] === Kind.MERGED ? lane.kind : lane.kinds[i])];
		/** @type {(first: number, end: number) => boolean} */
		const isPale = (first, end) => search.lanes.size > 0 && !search.named.has(lane.track) &&
			!(search.lanes.has(lane) && search.firstIn(lane, first, end) < end);
		/** @type {(share: number, color: string, x: number, width: number, alpha: number) => void} */
		const blend = (share, color, x, width, alpha) => {
			const part = Math.min(height, height * (0.4 + 0.6 * share));
			this.box(color, x, y + height - part, width, part, alpha);
		};

		this.walk(lane, (i, x, width) => {
			const from = this.x(lane.starts[i] + (lane.queued?.[i] || 0)), left = Math.max(from, GUTTER) + 4;
			const alpha = isPale(i, i + 1) ? 0.2 : lane.opens[i] || lane.clips[i] ? 0.55 : 1;
			const room = x + width - left - 3;

			if (lane.kinds[i] === Kind.MERGED) {
				blend(lane.share(i, true), colors.crowd, x, width, alpha);
				return;
			}
			this.box(colors.queued, x, y + height / 4, from - x, height / 2, alpha);
			this.box(colorOf(i), from, y, Math.max(1, x + width - from - (width > 4 ? 1 : 0)), height, alpha);
			if (height > LEAST_LABELLED && room > 0) {
				const words = timeline.wordsOf(lane, i).filter(Boolean).map(word => timeline.data.words[word - 1]);
				const label = `${lane.opens[i] ? '≥ ' : ''}${words.join(' · ')}`;

				this.write(this.pen.measureText(label).width <= room ? label : words[0] || '',
					alpha < 1 ? colors.text : '#14181f', left, y + height / 2, room);
			}
		}, (first, end, x, width) => {
			const { running } = lane.summed();

			blend((running[end] - running[first]) * this.scale / width, colorOf((first + end) >>> 1), x, width,
				isPale(first, end) ? 0.2 : 1);
		});
	}

	/** @type {(track: Track, y: number, height: number, alpha: number) => void} */
	paintGaps(track, y, height, alpha) {
		const lane = track.lane(GAPS);

		if (lane) {
			this.walk(lane, (i, x, width) => this.box(this.colors.gap, x, y, width, height, alpha),
				(first, end, x) => this.box(this.colors.gap, x, y, NARROW, height, Math.min(1, 2 * alpha)));
		}
	}

	/**
	 * All wakeups of the threads on the screen, once they are few enough to follow.
	 * @param {Row[]} rows
	 */
	paintArrows(rows) {
		const wakeups = [];

		for (const { lane } of rows.filter(row => row.lane?.number === STATES && row.track?.number)) {
			const [first, end] = lane ? [lane.from(this.view.start), lane.from(this.view.end)] : [0, 0];

			if (end - first > 10 * MOST_ARROWS)
				return;
			for (let i = first; lane && i < end; i++)
				if (lane.kinds[i] === Kind.RUNNABLE && lane.threads[i] && this.isShown(lane.threads[i]))
					wakeups.push(lane.at(i));
		}
		if (wakeups.length <= MOST_ARROWS)
			wakeups.forEach(wakeup => this.paintArrow(wakeup, this.colors.muted, 1));
	}

	/** @param {number} thread */
	isShown(thread) {
		const row = this.chart.rows.firsts.get(this.timeline.thread(thread));
		return row && row.top + row.height > this.top && row.top < this.top + this.height;
	}

	/** @type {(delay: Slice, color: string, weight: number) => void} */
	paintArrow(delay, color, weight) {
		const { pen, chart } = this;
		const [from, to] = [this.timeline.thread(delay.thread), delay.track].map(track => chart.rows.firsts.get(track));

		if (!from || !to || from === to || delay.clipped & CLIPPED_START)
			return;
		const x = Math.round(this.x(delay.start)) + 0.5, down = Math.sign(to.top - from.top);
		const [tail, tip] = [from.top + from.height / 2, to.top + to.height / 2 - down * (to.height / 2 - 3)];

		pen.strokeStyle = pen.fillStyle = color;
		pen.lineWidth = weight;
		pen.stroke(new Path2D(`M${x} ${tail}V${tip - down * 5}`));
		pen.fill(new Path2D(`M${x} ${tip}l-3.5 ${-down * 7}h7z M${x - 2.5} ${tail}a2.5 2.5 0 1 0 0-.01z`));
	}

	/**
	 * @param {Row[]} rows
	 * @param {Slice} slice
	 */
	paintOutline(rows, slice) {
		const { pen, colors } = this;
		const x = this.x(slice.start), width = Math.max(1, this.x(slice.end) - x);

		if (slice === this.chart.chosen)
			this.box(colors.accent, x, this.top, width, this.height, 0.08);
		pen.strokeStyle = colors.text;
		pen.lineWidth = 1.5;
		for (const row of rows) {
			if (row.track === slice.track && (slice.lane === GAPS ? row.isFirst : row.lane?.number === slice.lane))
				pen.strokeRect(x - 0.5, row.top + (row.isFirst ? 1.5 : 0),
					width + 1, row.height - (row.isFirst ? 3 : 1));
		}
		if (slice.kind === Kind.RUNNABLE && slice.thread)
			this.paintArrow(slice, colors.text, 1.5);
	}
}
