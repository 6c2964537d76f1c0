// Above the tracks: the whole trace in small, with the part that is in view; and the ruler of that part.
/* exported Overview, timeText */
/* global CALLS, GAPS, GUTTER, Kind, SAMPLES, STATES, fitCanvas, pageColors */

const MOST_BINS = 600;
const [GRAPH_TOP, GRAPH_BOTTOM] = [6, 50];
const TICK_SPACING = 120;

/**
 * In the unit that suits `largest`, with as many decimals as tell `step`s apart.
 * @param {number} time
 * @param {number} largest
 * @param {number} step
 */
function timeText(time, largest = time, step = 1) {
	const power = Math.max(0, Math.min(3, Math.floor(Math.log10(largest) / 3)));
	const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step) + 1e-9));
	const [whole, fraction] = (time / 1000 ** power).toFixed(decimals).split('.');
	const grouped = fraction ? `.${fraction.replace(/(\d{3})(?=\d)/g, '$1\u202f')}` : '';

	return `${whole}${grouped} ${['ns', 'µs', 'ms', 's'][power]}`;
}

class Overview {
	/** @param {Timeline} timeline */
	constructor(timeline) {
		const { switches, calls, samples } = timeline.data;
		const spanLanes = switches || calls || samples ? [] : timeline.tracks.flatMap(track => track.spanLanes);

		this.timeline = timeline;
		this.canvas = document.createElement('canvas');
		this.canvas.className = 'sift-overview';
		/** Few samples are better seen in wide bins. */
		this.bins = Math.min(MOST_BINS, switches || calls || spanLanes.length ? Infinity : 50 + (samples >> 3));
		this.running = new Float64Array(this.bins);
		this.runnable = new Float64Array(this.bins);
		this.caption = switches ? 'Threads' : calls ? 'Depth of calls' : spanLanes.length ? 'Spans' : 'Samples';
		spanLanes.forEach(lane => this.addTimes(lane));
		for (const { lanes } of timeline.active) {
			if (switches)
				lanes.slice(STATES, STATES + 1).forEach(lane => this.addTimes(lane));
			else if (calls)
				lanes.slice(CALLS).forEach(lane => this.addTimes(lane));
			else
				lanes.slice(SAMPLES, SAMPLES + 1).forEach(lane => this.addSamples(lane));
		}
		this.peak = this.running.reduce((most, running, bin) => Math.max(most, running + this.runnable[bin]), 0);
		this.note = switches ? 'running and runnable' : 'over the whole trace';
	}

	/** @param {number} time */
	place(time) {
		const { start, end } = this.timeline;
		return Math.min(this.bins - 1e-9, this.bins * (time - start) / (end - start));
	}

	/** @param {Lane} lane */
	addTimes(lane) {
		for (let i = 0; i < lane.count; i++) {
			const running = lane.share(i, true), runnable = lane.share(i, false);
			const from = this.place(lane.starts[i]), to = this.place(lane.ends[i]);

			for (let bin = Math.floor(from); (running || runnable) && bin < to; bin++) {
				const part = Math.min(to, bin + 1) - Math.max(from, bin);
				this.running[bin] += running * part;
				this.runnable[bin] += runnable * part;
			}
		}
	}

	/** @param {Lane} lane */
	addSamples(lane) {
		for (let i = 0; i < lane.count; i++)
			this.running[Math.floor(this.place(lane.starts[i]))] += lane.kinds[i] === Kind.MERGED ? lane.details[i] : 1;
	}

	/**
	 * Round times within the view, and the step between them.
	 * @param {Span} view
	 */
	ticks({ start, end }) {
		const least = Math.max(1, (end - start) * TICK_SPACING / Math.max(1, this.canvas.clientWidth - GUTTER));
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
		const first = Math.ceil(start / step), length = Math.floor(end / step) - first + 1;

		return { step, times: Array.from({ length }, (_, i) => (first + i) * step) };
	}

	/**
	 * The time at a place in the graph, or if it is in the ruler, in the view.
	 * @param {Span} view
	 * @param {{x: number, y: number}} place
	 */
	timeAt(view, { x, y }) {
		const { start, end } = y > GRAPH_BOTTOM ? view : this.timeline;
		return start + (end - start) * Math.max(0, Math.min(1, (x - GUTTER) / (this.canvas.clientWidth - GUTTER)));
	}

	/**
	 * @param {Span} view
	 * @param {Span | null} range that is being dragged out
	 */
	draw(view, range) {
		const pen = fitCanvas(this.canvas), colors = pageColors();
		const width = this.canvas.clientWidth - GUTTER, height = GRAPH_BOTTOM - GRAPH_TOP;
		/** @type {(time: number) => number} */
		const x = time => GUTTER + width * this.place(time) / this.bins;
		const [left, right] = [x((range || view).start), x((range || view).end)];

		this.drawArea(pen, colors.runnable, bin => this.running[bin] + this.runnable[bin]);
		this.drawArea(pen, this.timeline.data.switches ? colors.running : colors.user, bin => this.running[bin]);
		pen.fillStyle = colors.gap;
		for (const track of [...this.timeline.cpus, ...this.timeline.active]) {
			const lane = track.lane(GAPS);
			lane?.starts.forEach((start, i) =>
				pen.fillRect(x(start), GRAPH_TOP, Math.max(1.5, x(lane.ends[i]) - x(start)), 3));
		}
		pen.fillStyle = `${colors.card}b0`;
		pen.fillRect(GUTTER, 0, left - GUTTER, GRAPH_BOTTOM);
		pen.fillRect(right, 0, width, GRAPH_BOTTOM);
		pen.strokeStyle = colors.accent;
		pen.lineWidth = 1.5;
		if (right - left < width - 1)
			pen.strokeRect(left, GRAPH_TOP - 2, Math.max(1, right - left), height + 2);
		pen.font = `12px ${colors.font}`;
		pen.fillStyle = colors.text;
		pen.fillText(this.caption, 14, GRAPH_TOP + 14);
		pen.font = `11px ${colors.font}`;
		pen.fillStyle = colors.muted;
		pen.fillText(this.note, 14, GRAPH_TOP + 31);
		this.drawRuler(pen, colors, view, range);
	}

	/** @type {(pen: CanvasRenderingContext2D, color: string, level: (bin: number) => number) => void} */
	drawArea(pen, color, level) {
		const step = (this.canvas.clientWidth - GUTTER) / this.bins;

		pen.beginPath();
		pen.moveTo(GUTTER, GRAPH_BOTTOM);
		for (let bin = 0; this.peak && bin < this.bins; bin++) {
			const y = GRAPH_BOTTOM - (GRAPH_BOTTOM - GRAPH_TOP) * level(bin) / this.peak;
			pen.lineTo(GUTTER + bin * step, y);
			pen.lineTo(GUTTER + (bin + 1) * step, y);
		}
		pen.lineTo(GUTTER + this.bins * step, GRAPH_BOTTOM);
		pen.fillStyle = color;
		pen.fill();
	}

	/**
	 * @param {CanvasRenderingContext2D} pen
	 * @param {Record<string, string>} colors
	 * @param {Span} view
	 * @param {Span | null} range
	 */
	drawRuler(pen, colors, view, range) {
		const { step, times } = this.ticks(view);
		const { clientWidth: width, clientHeight: height } = this.canvas;
		/** @type {(time: number) => number} */
		const x = time => Math.round(GUTTER + (width - GUTTER) * (time - view.start) / (view.end - view.start));

		pen.fillStyle = colors.line;
		pen.fillRect(0, GRAPH_BOTTOM, width, 1);
		times.forEach(time => pen.fillRect(x(time), GRAPH_BOTTOM + 6, 1, height));
		pen.fillStyle = colors.muted;
		for (const time of times) {
			const text = timeText(time, view.end, step);
			if (x(time) + 5 + pen.measureText(text).width < width)
				pen.fillText(text, x(time) + 5, (GRAPH_BOTTOM + height) / 2 + 2);
		}
		if (range) {
			const left = Math.max(GUTTER, x(range.start));
			pen.fillStyle = `${colors.accent}40`;
			pen.fillRect(left, GRAPH_BOTTOM, Math.max(0, x(range.end) - left), height);
		}
	}
}
