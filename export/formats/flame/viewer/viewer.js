// The viewer: what the user has chosen, and how the mouse and the keyboard change it. It touches nothing outside
// its element, so a page can hold several.
/* exported mount */
/* global FlameCanvas, FrameSearch, Profile, Tree, button, caveatList, describe, element, keyHelp, legend */
/* global matchText, threadPicker */

/** A match that is a smaller part of the zoom is too thin to read. */
const LEAST_MATCH_SHARE = 0.04;

class Viewer {
	/** @param {FlameData} data */
	constructor(data) {
		this.profile = new Profile(data);
		/** @type {number[] | null} */
		this.threads = null;
		this.tree = new Tree(this.profile, this.profile.main, this.profile.stacksOf(null), false);
		this.zoom = this.tree.root;
		/** @type {Box | null} under the mouse, or reached by the keys */
		this.current = null;
		/** @type {FrameSearch | null} the latest, which may be under way */
		this.sought = null;
		/** @type {FrameSearch | null} */
		this.found = null;
		/** @type {Iterator<Box, void> | null} */
		this.tour = null;
		/** Whether the last move was to a match. */
		this.isTouring = false;
		/** @type {MouseEvent | null} while the mouse has chosen the current box */
		this.mouse = null;

		this.graph = new FlameCanvas(this.profile, () => {
			if (this.mouse)
				this.hover(this.mouse);
			this.draw();
		}, () => {
			this.graph.reveal(this, (this.current || this.zoom).depth);
			this.draw();
		});
		this.search = Object.assign(element('input', ''), { type: 'search', placeholder: 'Search', spellcheck: false });
		this.matched = element('output', 'matched');
		this.invertButton = button('Invert', 'Start from the innermost functions (i)', () => this.invert());
		this.baseButton = button('Base widths', 'Size frames by the base, to see what is gone (b)', () => this.swap());
		this.resetButton = button('Reset zoom', 'Show everything (Esc)', () => this.zoomTo(this.tree.root));
		this.status = element('div', 'status');
		this.tooltip = element('div', 'tooltip');
		this.element = this.assemble(data);
		this.listen();
	}

	/** @param {FlameData} data */
	assemble(data) {
		let isKeyed = false;
		const picker = threadPicker(this.profile, threads => {
			this.threads = threads;
			this.regrow(this.tree.side, this.tree.inverted);
			// The arrow keys go through a closed list, and change it at each step.
			if (!isKeyed)
				this.focus();
		});
		const theme = button('◐', 'Light or dark (t)', () => this.switchTheme());

		picker.onkeydown = ({ key }) => isKeyed = key !== 'Enter';
		picker.onpointerdown = () => isKeyed = false;
		theme.setAttribute('aria-label', 'Light or dark');
		this.search.setAttribute('aria-label', 'Search');
		this.search.title = 'Text, or a regular expression';
		this.status.setAttribute('role', 'status');
		this.graph.stage.setAttribute('role', 'application');
		this.graph.stage.setAttribute('aria-label', 'Flame graph');
		this.graph.stage.tabIndex = 0;
		this.baseButton.hidden = !data.hasBase;
		return Object.assign(element('div', 'flame',
			element('header', '',
				element('div', 'heading', element('h1', '', data.title), element('p', '', data.summary)),
				element('div', 'tools', element('label', 'search', this.search, this.matched), picker,
					this.invertButton, this.baseButton, this.resetButton, theme)),
			caveatList(data.caveats),
			this.graph.stage,
			element('footer', '', this.status, legend(data), keyHelp()),
			this.tooltip), { tabIndex: -1 });
	}

	listen() {
		const { canvas } = this.graph;

		canvas.onmousemove = event => this.hover(event);
		canvas.onmouseleave = () => this.mouse && this.point(null);
		canvas.onclick = event => {
			const box = this.graph.boxAt(event);
			if (box)
				this.zoomTo(box);
		};
		this.search.oninput = () => this.find();
		this.element.onkeydown = event => {
			const action = !event.ctrlKey && !event.metaKey && !event.altKey && this.actionsIn(event.target)[event.key];
			if (action) {
				event.preventDefault();
				action();
			}
		};
	}

	/**
	 * By key. A control keeps the keys that it needs itself.
	 * @param {EventTarget | null} target
	 * @returns {Record<string, () => void>}
	 */
	actionsIn(target) {
		const [up, down] = this.tree.inverted ? [-1, 1] : [1, -1];
		const zoom = () => this.zoomTo(this.current || this.zoom);
		const anywhere = {
			'/': () => this.search.select(),
			n: () => this.goToMatch(),
			i: () => this.invert(),
			b: () => this.profile.data.hasBase && this.swap(),
			t: () => this.switchTheme(),
			Escape: () => this.zoom.parent ? this.zoomTo(this.tree.root) : this.clearSearch(),
			Backspace: () => this.zoomTo(this.zoom.parent || this.zoom),
			ArrowUp: () => this.step(up, 0),
			ArrowDown: () => this.step(down, 0),
			ArrowLeft: () => this.step(0, -1),
			ArrowRight: () => this.step(0, 1),
		};

		if (target === this.search)
			return { Enter: () => this.goToMatch(), Escape: () => this.clearSearch() };
		if (target instanceof HTMLSelectElement)
			return { '/': anywhere['/'], i: anywhere.i, b: anywhere.b, t: anywhere.t, Escape: () => this.focus() };
		if (target instanceof HTMLButtonElement)
			return anywhere;
		return { ...anywhere, ' ': zoom, Enter: this.isTouring ? anywhere.n : zoom };
	}

	focus() {
		this.graph.stage.focus({ preventScroll: true });
	}

	draw() {
		this.graph.draw(this);
	}

	/** @param {Box} box */
	zoomTo(box) {
		this.zoom = box;
		this.resetButton.disabled = !box.parent;
		this.graph.reveal(this, box.depth);
		this.point(this.current && box);
		if (document.activeElement === this.resetButton)
			this.focus();
	}

	/**
	 * Makes `box` the current one. With none, the status line tells of the zoom.
	 * @param {Box | null} box
	 */
	point(box) {
		const { card, line } = describe(this.tree, box || this.zoom);

		this.current = box;
		this.mouse = null;
		this.isTouring = false;
		this.status.replaceChildren(...this.zoom.weight ? line : ['There is nothing to show.']);
		this.tooltip.replaceChildren(...card);
		this.tooltip.hidden = true;
		this.graph.canvas.style.cursor = box ? 'pointer' : '';
		this.draw();
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const box = this.graph.boxAt(event);
		const gap = 14;

		if (box !== this.current)
			this.point(box);
		this.mouse = event;
		this.tooltip.hidden = !box;

		const { offsetWidth: width, offsetHeight: height } = this.tooltip;
		const fitsBelow = event.clientY + gap + height < window.innerHeight;
		this.tooltip.style.left = `${Math.max(0, Math.min(event.clientX + gap, window.innerWidth - width - gap))}px`;
		this.tooltip.style.top = `${Math.max(0, event.clientY + (fitsBelow ? gap : -gap - height))}px`;
	}

	/**
	 * Moves to the widest child, to the parent, or along the row. The first step lands on the zoom.
	 * @param {number} deeper
	 * @param {number} across
	 */
	step(deeper, across) {
		const from = this.current;
		let to = from || this.zoom;

		if (from && deeper > 0) {
			const children = this.graph.boxesIn(from.depth + 1).filter(box => box.parent === from);
			to = children.sort((a, b) => b.weight - a.weight)[0] || from;
		} else if (from && deeper < 0) {
			to = from.parent || from;
		} else if (from) {
			const row = this.graph.boxesIn(from.depth);
			to = row[row.indexOf(from) + across] || from;
		}
		this.focus();
		this.graph.reveal(this, to.depth);
		this.point(to);
	}

	async find() {
		const sought = this.search.value ? new FrameSearch(this.profile, this.search.value) : null;

		this.sought?.cancel();
		this.sought = sought;
		this.matched.setAttribute('aria-busy', 'true');
		await sought?.done;
		if (sought !== this.sought)
			return;
		this.matched.removeAttribute('aria-busy');
		this.found = sought;
		this.showFound();
	}

	showFound() {
		this.tour = null;
		this.isTouring = false;
		this.matched.value = this.found ? matchText(this.tree, this.found) : '';
		this.draw();
	}

	/** In a comparison, what has no width on this side is shown on the other. */
	async goToMatch() {
		this.focus();
		await this.sought?.done;

		const { found } = this, stacks = found?.within(this.tree.root.stacks);
		if (!found || !stacks?.length)
			return;
		if (!this.tree.side.weigh(stacks) && this.profile.data.hasBase)
			this.swap();
		this.tour = this.tour || found.boxesIn(this.tree);

		const box = this.tour.next().value;
		if (!box)
			return;
		const roomy = Tree.lineage(box).filter(({ weight }) => box.weight >= LEAST_MATCH_SHARE * weight);
		this.zoomTo(roomy[0]);
		this.graph.reveal(this, box.depth);
		this.point(box);
		this.isTouring = true;
	}

	clearSearch() {
		this.search.value = '';
		this.find();
		this.focus();
	}

	invert() {
		this.regrow(this.tree.side, !this.tree.inverted);
	}

	swap() {
		const { main, base } = this.profile;
		this.regrow(this.tree.side === main ? base : main, this.tree.inverted);
	}

	/**
	 * Starts a new tree, and keeps as much of the zoom as it has.
	 * @param {Side} side
	 * @param {boolean} inverted
	 */
	regrow(side, inverted) {
		const zoom = inverted === this.tree.inverted ? this.zoom : this.tree.root;

		this.tree = new Tree(this.profile, side, this.profile.stacksOf(this.threads), inverted);
		this.current = null;
		this.graph.inverted = inverted;
		this.invertButton.setAttribute('aria-pressed', String(inverted));
		this.baseButton.setAttribute('aria-pressed', String(side === this.profile.base));
		this.zoomTo(this.tree.counterpart(zoom));
		this.showFound();
	}

	switchTheme() {
		const isDark = getComputedStyle(this.element).colorScheme === 'dark';
		this.element.dataset.theme = isDark ? 'light' : 'dark';
		this.draw();
	}
}

/**
 * Shows a flame graph in `host`, in place of what was there. If the host has a height, the graph scrolls within it.
 * @param {HTMLElement} host
 * @param {FlameData} data
 * @returns {{focus: () => void, unmount: () => void}}
 */
function mount(host, data) {
	const viewer = new Viewer(data);
	const scheme = window.matchMedia('(prefers-color-scheme: dark)');
	const draw = () => viewer.draw();

	host.replaceChildren(viewer.element);
	viewer.regrow(viewer.profile.main, false);
	scheme.addEventListener('change', draw);
	return {
		focus: () => viewer.focus(),
		unmount() {
			scheme.removeEventListener('change', draw);
			viewer.graph.resizes.disconnect();
			viewer.element.remove();
		},
	};
}
