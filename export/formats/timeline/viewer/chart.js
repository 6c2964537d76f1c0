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
		/** @type {Row | undefined} the search's best */
		this.match = undefined;
		/** The top of the row in which the arrow keys last chose. */
		this.climbedTo = -1;
		this.isDue = false;
		/** @type {{spread: number, time: number, length: number} | null} as it began */
		this.pinch = null;

		this.canvas = element('canvas', 'tracks');
		this.spacer = element('div', '', this.canvas);
		this.stage = Object.assign(element('div', 'scroller', this.spacer), { tabIndex: 0 });
		this.search = Object.assign(element('input', ''),
			{ type: 'search', placeholder: 'Find a thread or span', spellcheck: false });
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
		this.search.setAttribute('aria-label', 'Find a thread or span');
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

		this.search.oninput = () => this.find();
		stage.onscroll = () => this.draw();
		canvas.onpointerdown = event => this.pan(event);
		canvas.onmousemove = event => event.buttons || this.hover(event);
		canvas.onmouseleave = () => this.point(null);
		canvas.ondblclick = () => this.chosen && this.frame(this.chosen);
		this.overview.canvas.onpointerdown = event => this.dragRange(event);
		for (const surface of [canvas, this.overview.canvas]) {
			surface.addEventListener('wheel', event => this.turn(event), { passive: false });
			surface.addEventListener('touchstart', event => this.touch(event), { passive: true });
			surface.addEventListener('touchmove', event => this.touch(event), { passive: true });
		}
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
			this.fitSpacer();
			this.canvas.style.height = `${this.stage.clientHeight}px`;
			this.overview.canvas.style.width = `${this.canvas.clientWidth}px`;
			this.extent.value = `${durationText(Math.round(end - start))} in view`;
			this.option.textContent = `--time ${this.timeline.traceSeconds(start)},${this.timeline.traceSeconds(end)}`;
			this.overview.draw(this.view, this.range);
			new Painter(this).paint(this.overview.ticks(this.view).times);
		});
	}

	/** A search leaves room to scroll its match into the upper part. */
	fitSpacer() {
		const { rows, stage } = this;
		const least = (rows.search.isSet && this.match ? this.match.top : 0) + stage.clientHeight;

		this.spacer.style.height = `${Math.max(rows.height, least)}px`;
	}

	rearrange() {
		this.rows.arrange();
		this.draw();
	}

	focus() {
		this.stage.focus({ preventScroll: true });
	}

	/** @param {Row | undefined} row to scroll to, if it is not on the screen */
	reveal(row) {
		const { stage } = this;

		this.fitSpacer();
		if (row)
			stage.scrollTop = Math.min(row.top, Math.max(stage.scrollTop, row.top + row.height - stage.clientHeight));
	}

	/**
	 * Scrolls the page, if the row of a slice is lower in the window than `limit`.
	 * @param {Slice} slice
	 * @param {number} limit
	 */
	keepAbove(slice, limit) {
		const row = this.rows.rowOf(slice);
		const top = this.stage.getBoundingClientRect().top - this.stage.scrollTop;

		if (row)
			scrollBy(0, Math.max(0, top + row.top + 2 * row.height - limit));
	}

	find() {
		const { stage } = this;
		const match = this.match = this.rows.find(this.search.value);

		this.fitSpacer();
		if (match && (match.top < stage.scrollTop || match.top > stage.scrollTop + stage.clientHeight * 2 / 3))
			stage.scrollTop = match.top - stage.clientHeight / 4;
		this.draw();
	}

	/** Chooses the next span that the search finds, or else a slice of the track that it does. */
	nextMatch() {
		const span = this.rows.search.nextSpan(this.chosen, this.view.start);

		this.focus();
		if (span)
			this.jumpTo(span);
		else if (this.match)
			this.chooseIn(this.match);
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

	/** @param {Slice} slice */
	jumpTo(slice) {
		if (slice.kind === Kind.RUNNABLE) {
			this.rows.pin(slice);
			this.stage.scrollTop = 0;
		}
		this.frame(slice);
		this.reveal(this.rows.rowOf(slice));
		this.choose(slice);
	}

	reset() {
		this.search.value = '';
		this.find();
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
	 * What is under the mouse, or between two fingers.
	 * @param {{clientX: number, clientY: number}} event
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
			foldable: row && (!row.track || (x < 0 && Rows.canFold(row.track))) ? row : null,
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

		if (down.button || !down.isPrimary)
			return;
		target.setPointerCapture(down.pointerId);
		target.onpointermove = ({ clientX, clientY, isPrimary }) => {
			if (!isPrimary)
				return;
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
			if (this.pinch)
				return;
			this.stage.scrollTop = scrollTop - upDown;
			this.show(start - across * (end - start) / (this.canvas.clientWidth - GUTTER), end - start);
		}, (event, hasMoved) => hasMoved || this.pinch || this.click(event));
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
			this.range =
				this.pinch ? null : { start: Math.min(first, timeAt(across)), end: Math.max(first, timeAt(across)) };
			this.draw();
		}, () => {
			const { start, end } = this.range || { start: first - length / 2, end: first + length / 2 };

			this.range = null;
			if (!this.pinch)
				this.show(start, end - start);
		});
	}

	/**
	 * Two fingers zoom, and keep the time that was between them there. The pinch lasts until the next touch.
	 * @param {TouchEvent} event
	 */
	touch({ type, touches }) {
		if (touches.length !== 2) {
			this.pinch = type === 'touchstart' ? null : this.pinch;
			return;
		}
		const [a, b] = [touches[0], touches[1]], { start, end } = this.view;
		const spread = Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));
		const { time } = this.under({ clientX: (a.clientX + b.clientX) / 2, clientY: a.clientY });

		if (type === 'touchstart' || !this.pinch)
			this.pinch = { spread, time, length: end - start };
		const length = this.pinch.length * this.pinch.spread / spread;
		this.show(this.pinch.time - length * (time - start) / (end - start), length);
	}

	/**
	 * A pinch on a touchpad comes as a turn with Ctrl.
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
			return this.climb(1);
		// By index where there is one, since many calls can have the same time.
		const i = this.chosen.index >= 0 ? this.chosen.index + direction
			: lane.from(this.chosen.start + direction / 2) - Number(direction < 0);
		const slice = lane.at(Math.max(0, Math.min(lane.count - 1, i)));
		const { start, end } = this.view;

		if (slice.end < start || slice.start > end)
			this.show(slice.start - (end - start) / 2, end - start);
		return this.choose(slice);
	}

	/**
	 * Chooses the slice in a row that is nearest to the chosen one, or else to the middle of the view.
	 * @param {Row} row
	 */
	chooseIn(row) {
		const { chosen, view: { start, end } } = this;
		const isInView = chosen && chosen.end >= start && chosen.start <= end;
		const time = isInView ? (Math.max(start, chosen.start) + Math.min(end, chosen.end)) / 2 : (start + end) / 2;
		const slice = row.lane?.nearest(time);

		if (!slice)
			return;
		if (slice.end < start || slice.start > end)
			this.show(slice.start - (end - start) / 2, end - start);
		this.reveal(row);
		this.choose(slice);
	}

	/**
	 * Chooses a slice in the row above or below; if none is chosen yet, in the first on the screen.
	 * @param {number} direction
	 */
	climb(direction) {
		const rows = this.rows.all.filter(row => row.lane);
		/** @type {(row: Row) => boolean} */
		const hasChosen = row => row.track === this.chosen?.track && row.lane?.number === this.chosen.lane;
		// A pinned track has two rows.
		const last = rows.findIndex(row => row.top === this.climbedTo && hasChosen(row));
		const at = last >= 0 ? last : rows.findIndex(hasChosen);
		const row = at >= 0 ? rows[at + direction] : rows.find(({ top }) => top >= this.stage.scrollTop);

		if (row) {
			this.climbedTo = row.top;
			this.chooseIn(row);
		}
	}

	/**
	 * By key. A control keeps the keys that it needs itself.
	 * @param {EventTarget | null} target
	 * @returns {Record<string, () => void>}
	 */
	actionsIn(target) {
		const { chosen } = this;
		const anywhere = {
			w: () => this.zoom(0.5),
			s: () => this.zoom(2),
			a: () => this.shift(-0.2),
			d: () => this.shift(0.2),
			n: () => this.rows.search.isSet && this.nextMatch(),
			'/': () => this.search.select(),
		};
		const outsideBoxes = {
			...anywhere, ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1), Escape: () => this.reset(),
			// Otherwise they scroll the page.
			...chosen || target === this.stage ? { ArrowUp: () => this.climb(-1), ArrowDown: () => this.climb(1) } : {},
		};

		if (target === this.search)
			return { Enter: () => this.nextMatch(), Escape: () => this.focus() };
		if (target instanceof HTMLSelectElement)
			return { ...anywhere, Escape: () => this.focus() };
		if (target instanceof HTMLButtonElement)
			return outsideBoxes;
		return { ...outsideBoxes, Enter: this.rows.search.isSet ? anywhere.n : () => chosen && this.jumpTo(chosen) };
	}

	/** @param {KeyboardEvent} event */
	press(event) {
		const action = !event.ctrlKey && !event.metaKey && !event.altKey && this.actionsIn(event.target)[event.key];

		if (action) {
			event.preventDefault();
			action();
		}
	}
}
