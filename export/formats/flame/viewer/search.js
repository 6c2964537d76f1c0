// What the search box finds: functions by their names, and the boxes that they have.
/* exported FrameSearch */
/* global FrameKind */

/** A pattern can take years, and only a worker can be stopped. */
const PATIENCE_MS = 2000;
const MATCHER = 'onmessage = ({ data: [pattern, names] }) => postMessage(names.map(name => pattern.test(name)))';

class FrameSearch {
	/**
	 * `query` is plain text or a regular expression. Only capitals make case matter.
	 * @param {Profile} profile
	 * @param {string} query
	 */
	constructor(profile, query) {
		this.profile = profile;
		/** @type {boolean[]} by frame, once it is done */
		this.matches = [];
		/** Why it found nothing, if there is more to say. */
		this.trouble = '';
		this.cancel = () => {};
		this.done = this.match(query).then(matches => {
			// A thread's name is no function, and the list is there to pick it.
			this.matches = matches.map((is, frame) => is && profile.data.frameKinds[frame] !== FrameKind.THREAD);
		});
	}

	/**
	 * @param {string} query
	 * @returns {Promise<boolean[]>}
	 */
	async match(query) {
		const names = this.profile.data.frameNames, ignoresCase = query === query.toLowerCase();
		// Plain text goes first: as a pattern, "[unknown]" would match nearly everything.
		const plain = names.map(name => (ignoresCase ? name.toLowerCase() : name).includes(query));

		if (plain.includes(true) || !/[\\^$.*+?()[\]{}|]/.test(query))
			return plain;
		try {
			return await this.matchApart(new RegExp(query, ignoresCase ? 'i' : ''), names);
		} catch (error) {
			this.trouble = error instanceof SyntaxError ? 'bad pattern' : 'pattern too slow';
			return plain;
		}
	}

	/**
	 * @param {RegExp} pattern
	 * @param {string[]} names
	 * @returns {Promise<boolean[]>}
	 */
	matchApart(pattern, names) {
		const url = URL.createObjectURL(new Blob([MATCHER], { type: 'text/javascript' }));
		const worker = new Worker(url);

		return new Promise((resolve, reject) => {
			worker.onmessage = ({ data }) => resolve(data);
			this.cancel = reject;
			setTimeout(reject, PATIENCE_MS);
			worker.postMessage([pattern, names]);
		}).finally(() => {
			worker.terminate();
			URL.revokeObjectURL(url);
		});
	}

	/**
	 * Those of `stacks` that hold a matching frame, so that recursion counts once.
	 * @param {Int32Array} stacks
	 */
	within(stacks) {
		const { parents, data: { nodeFrames, stackNodes } } = this.profile;
		const inside = new Uint8Array(nodeFrames.length);

		for (let node = 1; node < inside.length; node++)
			inside[node] = inside[parents[node]] || Number(this.matches[nodeFrames[node]]);
		return stacks.filter(stack => inside[stackNodes[stack]]);
	}

	/**
	 * The boxes that match, from left to right and callers first, round and round.
	 * @param {Tree} tree
	 */
	*boxesIn(tree) {
		const hits = new Set(this.within(tree.root.stacks));

		for (const waiting = []; tree.side.weigh(Int32Array.from(hits));) {
			waiting.push(tree.root);
			for (let box; (box = waiting.pop());) {
				if (this.matches[box.frame])
					yield box;
				for (const child of [...tree.childrenOf(box)].reverse())
					if (child.stacks.some(stack => hits.has(stack)))
						waiting.push(child);
			}
		}
	}
}
