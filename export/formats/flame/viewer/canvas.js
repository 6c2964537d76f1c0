// Draws a tree, and tells which box is where. The canvas covers only the rows that are scrolled into view.
/* exported FlameCanvas */
/* global SURE_ROWS, TOWER_PERCENT, Tree, cssColor, element, fitLabel */

/** In CSS pixels. */
const ROW = 20;
const THINNEST = 0.5;
const LABEL_INSET = 5;

/**
 * A box on the screen, or with no box, a run of siblings that are each too thin to draw.
 * @typedef {{box: Box | null, x: number, width: number}} Bar
 */

/**
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {Box} zoom fills the width
 * @property {Box | null} current is outlined
 * @property {FrameSearch | null} found
 */

class FlameCanvas {
	/**
	 * @param {Profile} profile
	 * @param {() => void} onScroll
	 * @param {() => void} onResize
	 */
	constructor(profile, onScroll, onResize) {
		this.profile = profile;
		this.canvas = element('canvas', '');
		this.cropNote = element('p', 'cropped', 'Thin towers go on. Zoom in to see them.');
		this.sheet = element('div', '', this.canvas, this.cropNote);
		this.stage = element('div', 'stage', this.sheet);
		this.stage.style.height = `${profile.rows * ROW}px`;
		this.stage.addEventListener('scroll', onScroll);
		this.resizes = new ResizeObserver(onResize);
		this.resizes.observe(this.stage);

		/** @type {Bar[][]} by depth */
		this.rows = [];
		/** @type {Box | null} the zoom that the rows were laid out for */
		this.zoom = null;
		this.width = 0;
		this.height = 0;
		this.inverted = false;
		/** @type {WeakMap<Box, number>} */
		this.changeColors = new WeakMap();
	}

	/**
	 * @param {Tree} tree
	 * @param {Box} zoom
	 */
	layOut(tree, zoom) {
		const scale = this.width / zoom.weight;

		this.zoom = zoom;
		this.rows = zoom.weight ? Tree.lineage(zoom).map(box => [{ box, x: 0, width: this.width }]) : [];
		for (let depth = zoom.depth; depth < this.rows.length; depth++) {
			/** @type {Bar[]} */
			const row = [];

			for (const { box: parent, x: left } of this.rows[depth]) {
				let x = left;
				/** @type {Bar | null} */
				let dust = null;

				for (const box of parent ? tree.childrenOf(parent) : []) {
					const width = box.weight * scale;

					if (width >= THINNEST) {
						row.push({ box, x, width });
						dust = null;
					} else if (dust) {
						dust.width += width;
					} else {
						row.push(dust = { box: null, x, width });
					}
					x += width;
				}
			}
			if (row.length)
				this.rows.push(row);
		}
	}

	/**
	 * As in the picture, only a wide tower makes many more rows, or else most of the sheet would be blank.
	 * @param {number} depth that must be on it
	 */
	fitSheet(depth) {
		const { stage, rows } = this, fromRoot = this.height - stage.scrollTop;
		const thin = rows.findIndex(row => row.every(({ width }) => 100 * width < TOWER_PERCENT * this.width));
		const wanted = Math.min(rows.length, Math.max(thin < 0 ? rows.length : thin, SURE_ROWS, depth + 1));
		const height = Math.max(wanted * ROW, stage.clientHeight);

		this.cropNote.hidden = rows.length * ROW <= height;
		this.cropNote.toggleAttribute('data-below', this.inverted);
		if (height === this.height)
			return;
		this.height = height;
		this.sheet.style.height = `${height}px`;
		if (!this.inverted)
			stage.scrollTop = height - fromRoot;
	}

	/**
	 * From the top of the sheet.
	 * @param {number} depth
	 */
	topOf(depth) {
		return this.inverted ? depth * ROW : this.height - (depth + 1) * ROW;
	}

	/** @param {MouseEvent} event */
	boxAt(event) {
		const sheet = this.sheet.getBoundingClientRect();
		const x = event.clientX - sheet.left;
		const y = this.inverted ? event.clientY - sheet.top : sheet.bottom - 1 - event.clientY;
		const row = this.rows[Math.floor(y / ROW)] || [];
		const bar = row.find(candidate => x >= candidate.x && x < candidate.x + candidate.width);
		return bar ? bar.box : null;
	}

	/**
	 * The boxes that are drawn at a depth, from left to right.
	 * @param {number} depth
	 */
	boxesIn(depth) {
		return (this.rows[depth] || []).flatMap(({ box }) => box ? [box] : []);
	}

	/**
	 * Scrolls no further than it takes to show a row, and a few of those that grow from it.
	 * @param {Scene} scene
	 * @param {number} depth
	 */
	reveal(scene, depth) {
		this.follow(scene);
		this.fitSheet(depth + 4);
		for (const shown of [depth + 4, depth]) {
			const top = this.topOf(shown);
			this.stage.scrollTop = Math.min(top, Math.max(this.stage.scrollTop, top + ROW - this.stage.clientHeight));
		}
	}

	/**
	 * As sift_change_evidence() has it.
	 * @param {Box} box
	 */
	isNoise(box) {
		const { data, main, base } = this.profile;
		if (!data.leastEvidence)
			return false;

		/** @type {(part: number, all: number) => number} */
		const fit = (part, all) =>
			[part, all - part].reduce((sum, count) => sum + (count && count * Math.log(count / all)), 0);
		const [now, before] = [main, base].map(side => Number(side.count(box.stacks).samples));
		const apart = fit(now, main.sampleTotal) + fit(before, base.sampleTotal);
		return apart - fit(now + before, main.sampleTotal + base.sampleTotal) < data.leastEvidence;
	}

	/** @param {Box} box */
	colorOf(box) {
		const { data, main, base } = this.profile;
		if (!data.hasBase)
			return data.frameColors[box.frame];

		let color = this.changeColors.get(box);
		if (color === undefined) {
			const doublings = this.isNoise(box) ? 0 :
				Math.log2(main.share(main.weigh(box.stacks)) / base.share(base.weigh(box.stacks)));
			const along = (Math.max(-1, Math.min(doublings, 1)) + 1) / 2;
			color = data.changeColors[Math.round(along * (data.changeColors.length - 1))];
			this.changeColors.set(box, color);
		}
		return color;
	}

	/** Sizes the canvas to the stage, which also clears it. */
	prepare() {
		const ratio = window.devicePixelRatio;
		const height = this.stage.clientHeight;
		const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));

		this.canvas.width = Math.round(this.width * ratio);
		this.canvas.height = Math.round(height * ratio);
		this.canvas.style.height = `${height}px`;
		pen.scale(ratio, ratio);
		pen.font = `12px ${getComputedStyle(this.canvas).fontFamily}`;
		return pen;
	}

	/** @param {Scene} scene */
	follow(scene) {
		if (scene.zoom !== this.zoom || this.stage.clientWidth !== this.width) {
			this.width = this.stage.clientWidth;
			this.layOut(scene.tree, scene.zoom);
		}
	}

	/** @param {Scene} scene */
	draw(scene) {
		this.follow(scene);

		const pen = this.prepare();
		const style = getComputedStyle(this.canvas);
		const [ink, text, dust, match, strength] =
			['ink', 'text', 'dust', 'match', 'strength'].map(name => style.getPropertyValue(`--${name}`));
		const column = pen.measureText('m').width;

		this.rows.forEach((row, depth) => {
			const y = this.topOf(depth) - Math.round(this.stage.scrollTop);
			if (y <= -ROW || y >= this.stage.clientHeight)
				return;
			for (const { box, x, width } of row) {
				const matched = box && scene.found?.matches[box.frame];
				const faded = !matched && (scene.found || depth < scene.zoom.depth);
				const columns = Math.floor((width - 2 * LABEL_INSET) / column);

				pen.globalAlpha = faded ? 0.35 : Number(strength);
				pen.fillStyle = matched ? match : box ? cssColor(this.colorOf(box)) : dust;
				FlameCanvas.trace(pen, x, y, width);
				pen.fill();
				pen.globalAlpha = 1;
				if (box && columns >= 3) {
					pen.fillStyle = faded ? text : ink;
					pen.fillText(fitLabel(this.profile.data, box.frame, columns), x + LABEL_INSET, y + ROW - 6,
						width - LABEL_INSET - 2);
				}
			}
			for (const { x, width } of row.filter(({ box }) => box && box === scene.current)) {
				pen.strokeStyle = text;
				pen.lineWidth = 1.5;
				FlameCanvas.trace(pen, x, y, width);
				pen.stroke();
			}
		});
	}

	/**
	 * A bar that is wide enough gets sharp sides, round corners and a gap after it.
	 * @param {CanvasRenderingContext2D} pen
	 * @param {number} x
	 * @param {number} y
	 * @param {number} width
	 */
	static trace(pen, x, y, width) {
		const [left, right, bottom] = [Math.round(x), Math.round(x + width) - 1, y + ROW - 1];

		pen.beginPath();
		if (width < 6) {
			pen.rect(x, y, width > 3 ? width - 1 : width, ROW - 1);
			return;
		}
		pen.moveTo(left + 2, y);
		pen.arcTo(right, y, right, bottom, 2);
		pen.arcTo(right, bottom, left, bottom, 2);
		pen.arcTo(left, bottom, left, y, 2);
		pen.arcTo(left, y, right, y, 2);
	}
}
