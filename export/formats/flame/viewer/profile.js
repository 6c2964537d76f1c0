// The stacks that page_data.c wrote, and the questions that do not depend on how they are drawn.
/* exported Profile */

/**
 * A number, or its digits if it is 2^53 or more.
 * @typedef {number | string} Exact
 */

/**
 * Frames go by name, nodes depth first from the root, and stacks by node. Colours are 0xRRGGBB.
 * @typedef {object} FlameData
 * @property {string} title
 * @property {string} summary
 * @property {string[]} caveats the filters, and then the warnings
 * @property {string} sampleNoun
 * @property {'ns' | 'events'} unit of the weights
 * @property {boolean} hasBase
 * @property {boolean} [isMerged] of many recordings
 * @property {number} [leastEvidence] that a change needs to have a colour; see palette.h
 * @property {{label: string, color: number}[]} kinds
 * @property {number[]} changeColors from half the share to twice
 * @property {{name: string, pid: number, tid: number}[]} threads
 * @property {string[]} frameNames
 * @property {string[]} frameShortNames empty where there is none
 * @property {number[]} frameKinds
 * @property {number[]} frameColors
 * @property {number[]} nodeFrames
 * @property {number[]} nodeDepths
 * @property {number[]} stackNodes where each stack ends
 * @property {number[]} stackThreads
 * @property {Exact[]} samples
 * @property {Exact[]} weights
 * @property {Exact[]} baseSamples empty unless hasBase
 * @property {Exact[]} baseWeights likewise
 */

/** @typedef {{samples: bigint, weight: bigint}} Amount */

/**
 * An entry of the thread picker: all threads of one name, or one of them.
 * @typedef {{name: string, threads: number[], weight: number, members: ThreadChoice[]}} ThreadChoice
 */

/** The main recording or the base. Widths can do with rounded weights; figures are summed exactly. */
class Side {
	/**
	 * @param {Exact[]} samples
	 * @param {Exact[]} weights
	 */
	constructor(samples, weights) {
		this.samples = samples;
		this.weights = weights;
		this.rounded = Float64Array.from(weights, Number);
		this.sampleTotal = Float64Array.from(samples, Number).reduce((sum, count) => sum + count, 0);
		this.total = this.rounded.reduce((sum, weight) => sum + weight, 0);
	}

	/** @param {Int32Array} stacks */
	weigh(stacks) {
		let sum = 0;
		for (let i = 0; this.total && i < stacks.length; i++)
			sum += this.rounded[stacks[i]];
		return sum;
	}

	/**
	 * @param {Int32Array} stacks
	 * @returns {Amount}
	 */
	count(stacks) {
		const amount = { samples: BigInt(0), weight: BigInt(0) };
		for (const stack of stacks) {
			amount.samples += BigInt(this.samples[stack]);
			amount.weight += BigInt(this.weights[stack]);
		}
		return amount;
	}

	/** @param {number} weight */
	share(weight) {
		return weight && weight / this.total;
	}
}

class Profile {
	/** @param {FlameData} data */
	constructor(data) {
		const depths = data.nodeDepths;
		const open = [0];

		this.data = data;
		this.main = new Side(data.samples, data.weights);
		this.base = new Side(data.baseSamples, data.baseWeights);
		this.parents = new Int32Array(depths.length);
		/** The first node after each one's subtree. */
		this.ends = new Int32Array(depths.length).fill(depths.length);
		this.rows = 1;
		for (let node = 1; node < depths.length; node++) {
			for (const closed of open.splice(depths[node]))
				this.ends[closed] = node;
			this.parents[node] = open[open.length - 1];
			this.rows = Math.max(this.rows, open.push(node));
		}
	}

	/** @param {number[] | null} threads null for all */
	stacksOf(threads) {
		const chosen = new Set(threads);
		const stacks = new Int32Array(this.data.stackThreads.length).map((_, stack) => stack);
		return threads ? stacks.filter(stack => chosen.has(this.data.stackThreads[stack])) : stacks;
	}

	/** By name, the heaviest first. */
	threadChoices() {
		/** @type {ThreadChoice[]} */
		const singles = this.data.threads.map(({ name }, i) => ({ name, threads: [i], weight: 0, members: [] }));
		/** @type {Map<string, ThreadChoice>} */
		const groups = new Map();
		/** @type {(a: ThreadChoice, b: ThreadChoice) => number} */
		const heavier = (a, b) => b.weight - a.weight;

		this.data.stackThreads.forEach((thread, stack) => {
			singles[thread].weight += this.main.rounded[stack];
		});
		for (const single of singles.sort(heavier)) {
			const group = groups.get(single.name) || { name: single.name, threads: [], weight: 0, members: [] };
			group.threads.push(single.threads[0]);
			group.weight += single.weight;
			group.members.push(single);
			groups.set(single.name, group);
		}
		return [...groups.values()].sort(heavier);
	}
}
