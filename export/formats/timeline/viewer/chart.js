// The timeline: what is in view and what is chosen, and how the mouse and the keyboard change that.
/* exported Chart */
/* global GUTTER, Kind, Overview, Painter, Rows, THREAD_ORDERS, button, durationText, element, legendOf, sliceStory */

const SHORTEST_VIEW = 20;
const REACH = 3;
const TOOLTIP_FRAMES = 8;

class Chart {
	/**
	 * @param {Timeline} timeline
	 * @param {(slice: Slice | null) => void} onChoice
	 */
	constructor(timeline, onChoice) {
		this.timeline = timeline;
		this.onChoice = onChoice;
		this.rows = new Rows(timeline);
		this.overview = new Overview(timeline);
		/** @type {Span} */
		this.view = { start: timeline.start, end: timeline.end };
		/** @type {Span | null} being dragged out */
		this.range = null;
		/** @type {Slice | null} */
		this.pointed = null;
		/** @type {Slice | null} */
		this.chosen = null;
		this.isDue = false;

		this.canvas = element('canvas', 'tracks');
		this.spacer = element('div', '', this.canvas);
		this.stage = Object.assign(element('div', 'scroller', this.spacer), { tabIndex: 0 });
		this.search = Object.assign(element('input', ''),
			{ type: 'search', placeholder: 'Find a thread', spellcheck: false });
		this.extent = element('output', 'extent');
		this.option = element('code', 'option');
		this.tooltip = Object.assign(element('div', 'popup'), { hidden: true });
		this.element = this.assemble();
		this.listen();
	}

	assemble() {
		const order = element('select', '', ...Object.keys(THREAD_ORDERS).map(name => element('option', '', name)));

		order.onchange = () => {
			this.rows.order = THREAD_ORDERS[order.value];
			this.rearrange();
		};
		order.setAttribute('aria-label', 'Order of threads');
		this.search.setAttribute('aria-label', 'Find a thread');
		this.stage.setAttribute('role', 'application');
		this.stage.setAttribute('aria-label', 'Timeline');
		this.option.title = 'Give this to any perfsift command, to ask about the part that is in view';
		return element('section', 'chart',
			element('div', 'bar', element('h2', '', 'Timeline'), this.extent,
				element('div', 'controls', this.search, order,
					button('−', 'Zoom out (s)', () => this.zoom(2)),
					button('+', 'Zoom in (w)', () => this.zoom(0.5)),
					button('Fit', 'Show everything (Esc)', () => this.reset()))),
			this.overview.canvas, this.stage,
			element('div', 'bar', legendOf(this.timeline), this.option), this.tooltip);
	}

	listen() {
		const { canvas, stage } = this;

		this.search.oninput = () => {
			this.rows.query = this.search.value.trim();
			this.rearrange();
		};
		stage.onscroll = () => this.draw();
		this.element.tabIndex = -1;
		this.element.onkeydown = event => this.press(event);
		canvas.onpointerdown = event => this.pan(event);
		canvas.onmousemove = event => event.buttons || this.hover(event);
		canvas.onmouseleave = () => this.point(null);
		canvas.ondblclick = () => this.chosen && this.frame(this.chosen);
		this.overview.canvas.onpointerdown = event => this.dragRange(event);
		canvas.addEventListener('wheel', event => this.turn(event), { passive: false });
		new ResizeObserver(() => this.draw()).observe(stage);
	}

	/** Draws once before the next frame, however often it is asked. */
	draw() {
		if (this.isDue)
			return;
		this.isDue = true;
		requestAnimationFrame(() => {
			const { start, end } = this.view;

			this.isDue = false;
			this.spacer.style.height = `${Math.max(this.rows.height, this.stage.clientHeight)}px`;
			this.canvas.style.height = `${this.stage.clientHeight}px`;
			this.overview.canvas.style.width = `${this.canvas.clientWidth}px`;
			this.extent.value = `${durationText(Math.round(end - start))} in view`;
			this.option.textContent = `--time ${this.timeline.traceSeconds(start)},${this.timeline.traceSeconds(end)}`;
			this.overview.draw(this.view, this.range);
			new Painter(this).paint(this.overview.ticks(this.view).times);
		});
	}

	rearrange() {
		this.rows.arrange();
		this.draw();
	}

	/**
	 * Views as near to that as the trace allows.
	 * @param {number} start
	 * @param {number} length
	 */
	show(start, length) {
		const whole = this.timeline;
		const kept = Math.min(Math.max(length, SHORTEST_VIEW), whole.end - whole.start);
		const from = Math.max(whole.start, Math.min(start + (length - kept) / 2, whole.end - kept));

		this.view = { start: from, end: from + kept };
		this.rows.follow(this.view);
		this.point(null);
	}

	/**
	 * @param {number} factor
	 * @param {number} time that stays where it is
	 */
	zoom(factor, time = (this.view.start + this.view.end) / 2) {
		const { start, end } = this.view;
		const kept = Math.max(factor, SHORTEST_VIEW / (end - start));

		this.show(time - (time - start) * kept, (end - start) * kept);
	}

	/** @param {number} part of the view */
	shift(part) {
		const { start, end } = this.view;
		this.show(start + part * (end - start), end - start);
	}

	/** @param {Span} span to put in the middle, with room around it */
	frame({ start, end }) {
		const margin = (end - start || (this.view.end - this.view.start) / 20) / 3;
		this.show(start - margin, end - start + 2 * margin);
	}

	/** @param {Slice} delay */
	jumpTo(delay) {
		this.rows.pin(delay);
		this.stage.scrollTop = 0;
		this.frame(delay);
		this.choose(delay);
	}

	reset() {
		this.rows.pin(null);
		this.choose(null);
		this.show(this.timeline.start, this.timeline.end - this.timeline.start);
	}

	/** @param {Slice | null} slice */
	choose(slice) {
		this.chosen = slice;
		this.onChoice(slice);
		this.draw();
	}

	/** @param {Slice | null} slice */
	point(slice) {
		this.pointed = slice;
		this.tooltip.hidden = !slice;
		this.tooltip.replaceChildren(...slice ? sliceStory(this.timeline, slice, TOOLTIP_FRAMES) : []);
		this.draw();
	}

	/**
	 * What is under the mouse.
	 * @param {MouseEvent} event
	 */
	under(event) {
		const bounds = this.canvas.getBoundingClientRect();
		const x = event.clientX - bounds.left - GUTTER, y = event.clientY - bounds.top + this.stage.scrollTop;
		const pixel = (this.view.end - this.view.start) / (bounds.width - GUTTER);
		const time = this.view.start + Math.max(0, x) * pixel;
		const row = this.rows.between(y, y)[0];

		return {
			time,
			slice: x < 0 ? null : Rows.sliceAt(row, time, REACH * pixel),
			foldable: row && (!row.track || (x < 0 && row.track.calls)) ? row : null,
		};
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const { slice, foldable } = this.under(event);
		const gap = 14;

		this.point(slice);
		this.canvas.style.cursor = slice || foldable ? 'pointer' : '';

		const { offsetWidth: width, offsetHeight: height } = this.tooltip;
		const fitsBelow = event.clientY + gap + height < window.innerHeight;
		this.tooltip.style.left = `${Math.max(0, Math.min(event.clientX + gap, innerWidth - width - 2 * gap))}px`;
		this.tooltip.style.top = `${Math.max(0, event.clientY + (fitsBelow ? gap : -gap - height))}px`;
	}

	/** @param {MouseEvent} event */
	click(event) {
		const { slice, foldable } = this.under(event);

		if (foldable)
			this.rows.fold(foldable);
		this.choose(foldable ? this.chosen : slice);
	}

	/**
	 * Follows the pointer until it is let go.
	 * @param {PointerEvent} down
	 * @param {(across: number, upDown: number) => void} onMove
	 * @param {(event: PointerEvent, hasMoved: boolean) => void} onEnd
	 */
	static drag(down, onMove, onEnd) {
		const target = /** @type {HTMLElement} */ (down.target);
		let hasMoved = false;

		if (down.button)
			return;
		target.setPointerCapture(down.pointerId);
		target.onpointermove = ({ clientX, clientY }) => {
			hasMoved = hasMoved || Math.hypot(clientX - down.clientX, clientY - down.clientY) > REACH;
			if (hasMoved)
				onMove(clientX - down.clientX, clientY - down.clientY);
		};
		target.onpointerup = target.onpointercancel = event => {
			target.onpointermove = target.onpointerup = target.onpointercancel = null;
			onEnd(event, hasMoved || event.type === 'pointercancel');
		};
	}

	/** @param {PointerEvent} down */
	pan(down) {
		const { start, end } = this.view;
		const { scrollTop } = this.stage;

		Chart.drag(down, (across, upDown) => {
			this.stage.scrollTop = scrollTop - upDown;
			this.show(start - across * (end - start) / (this.canvas.clientWidth - GUTTER), end - start);
		}, (event, hasMoved) => hasMoved || this.click(event));
	}

	/**
	 * In the overview or the ruler, a drag chooses what to view, and a click where.
	 * @param {PointerEvent} down
	 */
	dragRange(down) {
		/** @type {(across: number) => number} */
		const timeAt = across => this.overview.timeAt(this.view, { x: down.offsetX + across, y: down.offsetY });
		const first = timeAt(0), length = this.view.end - this.view.start;

		Chart.drag(down, across => {
			this.range = { start: Math.min(first, timeAt(across)), end: Math.max(first, timeAt(across)) };
			this.draw();
		}, () => {
			const { start, end } = this.range || { start: first - length / 2, end: first + length / 2 };

			this.range = null;
			this.show(start, end - start);
		});
	}

	/**
	 * A pinch comes as a turn with Ctrl.
	 * @param {WheelEvent} event
	 */
	turn(event) {
		const unit = event.deltaMode ? 16 : 1;
		const across = unit * (event.shiftKey ? event.deltaX || event.deltaY : event.deltaX);

		if (event.ctrlKey || event.metaKey)
			this.zoom(2 ** Math.max(-1, Math.min(1, unit * event.deltaY / 100)), this.under(event).time);
		else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
			this.shift(across / (this.canvas.clientWidth - GUTTER));
		else
			return;
		event.preventDefault();
	}

	/**
	 * Chooses the slice before or after the chosen one, and keeps it in view.
	 * @param {number} direction
	 */
	step(direction) {
		const lane = this.chosen?.track.lane(this.chosen.lane);

		if (!this.chosen || !lane)
			return this.shift(direction / 5);
		// By index where there is one, since many calls can have the same time.
		const i = this.chosen.index >= 0 ? this.chosen.index + direction
			: lane.from(this.chosen.start + direction / 2) - Number(direction < 0);
		const slice = lane.at(Math.max(0, Math.min(lane.count - 1, i)));
		const { start, end } = this.view;

		if (slice.end < start || slice.start > end)
			this.show(slice.start - (end - start) / 2, end - start);
		return this.choose(slice);
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const { chosen } = this;
		/** @type {Record<string, () => void>} */
		const actions = {
			w: () => this.zoom(0.5),
			s: () => this.zoom(2),
			a: () => this.shift(-0.2),
			d: () => this.shift(0.2),
			ArrowLeft: () => this.step(-1),
			ArrowRight: () => this.step(1),
			Enter: () => chosen && (chosen.kind === Kind.RUNNABLE ? this.jumpTo(chosen) : this.frame(chosen)),
			Escape: () => this.reset(),
			'/': () => this.search.select(),
		};
		const isTaken = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement ||
			(event.target instanceof HTMLButtonElement && event.key === 'Enter');

		if (actions[event.key] && !isTaken && !event.ctrlKey && !event.metaKey && !event.altKey) {
			event.preventDefault();
			actions[event.key]();
		}
	}
}
