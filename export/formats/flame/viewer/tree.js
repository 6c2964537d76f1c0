// The boxes of a graph, upright or inverted. A box finds its children only when asked, so the work follows
// what is on the screen; in full, an inverted tree has many times the nodes of the upright one.
/* exported Tree */

/**
 * @typedef {object} Box
 * @property {Box | null} parent
 * @property {number} frame
 * @property {number} depth
 * @property {Int32Array} stacks that pass through it; a part of its parent's
 * @property {number} weight on the side that gives the widths
 * @property {Box[] | null} children null until they are needed
 */

class Tree {
	/**
	 * @param {Profile} profile
	 * @param {Side} side that gives the widths
	 * @param {Int32Array} stacks in rising order; the tree keeps and reorders them
	 * @param {boolean} inverted
	 */
	constructor(profile, side, stacks, inverted) {
		this.profile = profile;
		this.side = side;
		this.inverted = inverted;
		/** For each stack, its node in the deepest box that it has reached. */
		this.reached = new Int32Array(profile.data.stackNodes.length);
		/** @type {Box} */
		this.root = {
			parent: null,
			frame: profile.data.nodeFrames[0],
			depth: 0,
			stacks,
			weight: side.weigh(stacks),
			children: null,
		};
	}

	/**
	 * Takes the stacks of `box` one frame further, and groups them by that frame; by -1 if they have no more.
	 * @param {Box} box
	 */
	advance(box) {
		const { parents, ends, data } = this.profile;
		/** @type {Map<number, number[]>} */
		const groups = new Map();
		let child = 0;

		for (const stack of box.stacks) {
			const top = data.stackNodes[stack];
			const from = this.reached[stack];
			let node = 0;

			if (this.inverted) {
				node = box.parent ? parents[from] : top;
			} else if (from !== top) {
				// The stacks come in the order of their nodes, so the search goes on from the last one's.
				child = child || from + 1;
				while (ends[child] <= top)
					child = ends[child];
				node = child;
			}
			this.reached[stack] = node;

			const frame = node ? data.nodeFrames[node] : -1;
			const group = groups.get(frame);
			if (group)
				group.push(stack);
			else
				groups.set(frame, [stack]);
		}
		return groups;
	}

	/**
	 * Those that have a width: by name, or the heaviest first if inverted.
	 * @param {Box} box
	 */
	childrenOf(box) {
		if (box.children)
			return box.children;

		/** @type {Box[]} */
		const children = [];
		let used = 0;

		for (const [frame, group] of this.advance(box)) {
			const stacks = box.stacks.subarray(used, used += group.length);
			stacks.set(group);
			const weight = this.side.weigh(stacks);
			if (frame >= 0 && weight)
				children.push({ parent: box, frame, depth: box.depth + 1, stacks, weight, children: null });
		}
		children.sort((a, b) => (this.inverted && b.weight - a.weight) || a.frame - b.frame);
		box.children = children;
		return children;
	}

	/**
	 * The stacks that end in `box`, which must be upright.
	 * @param {Box} box
	 */
	stacksEndingIn(box) {
		const { nodeDepths, stackNodes } = this.profile.data;
		return box.stacks.filter(stack => nodeDepths[stackNodes[stack]] === box.depth);
	}

	/**
	 * The box that has the same frames below it as one of another tree, or else the nearest on the way there.
	 * @param {Box} other
	 */
	counterpart(other) {
		let box = this.root;

		for (const { frame } of Tree.lineage(other).slice(1)) {
			const child = this.childrenOf(box).find(candidate => candidate.frame === frame);
			if (!child)
				break;
			box = child;
		}
		return box;
	}

	/**
	 * From the root to `box`.
	 * @param {Box} box
	 */
	static lineage(box) {
		const boxes = [box];
		for (let below = box.parent; below; below = below.parent)
			boxes.push(below);
		return boxes.reverse();
	}
}
