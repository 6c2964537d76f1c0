#!/usr/bin/env node
// The flame graph's page and picture, as a user meets them. gen-stacks makes recordings with known answers.
'use strict';
const { deepStrictEqual: equal, match, notDeepStrictEqual: differ, ok } = require('assert');
const { execFileSync } = require('child_process');
const { readFileSync, writeFileSync } = require('fs');
const { runTests } = require('./run.js');

/** @typedef {import('./run.js').Browser} Browser */

const ROW = 20;
const FIXTURES = `${process.env.TESTS}/fixtures`;

// By name, from the left: alpha 0-80% (main: parse 0-50% (lex 0-30%), print 50-80% (lex 50-60%)), beta 80-100%.
const STACKS = [
	'101|alpha|300|main|parse|lex',
	'101|alpha|200|main|parse',
	'102|alpha|100|main|print|lex',
	'102|alpha|200|main|print|write',
	'103|beta|200|main|walk|walk',
];

const TEMPLATE = 'std::map<int, std::vector<std::pair<a, b> > >::operator[]';
const AWKWARD = [
	'x</script><script>console.log(1)</script>',
	'<!--<script>',
	'<img src=x onerror=console.log(2)>',
	']]>&amp; "quoted" \\n \'too\'',
	'__proto__',
	TEMPLATE,
	'日本語 😀',
];

/**
 * @param {string} name
 * @param {string[]} stacks
 */
function record(name, stacks) {
	execFileSync('gen-stacks', [name], { input: `${stacks.join('\n')}\n`, stdio: 'pipe' });
}

/**
 * @param {Browser} browser
 * @param {string} output
 * @param {string[]} options
 */
function show(browser, output, ...options) {
	execFileSync('perfsift', ['flamegraph', '-o', output, ...options], { stdio: 'pipe' });
	return browser.open(output);
}

/**
 * @param {Browser} browser
 * @param {string[]} stacks
 * @param {string[]} options
 */
function showStacks(browser, stacks, ...options) {
	record('perf.data', stacks);
	return show(browser, 'flames.html', '--symfs', '.', ...options);
}

/**
 * A point near the top of a row, clear of its labels.
 * @param {Browser} browser
 * @param {number} along from 0 to 1
 * @param {number} depth
 */
async function place(browser, along, depth) {
	const { left, width, top, bottom } = await browser.bounds('.sift-stage > div');
	const inverted = (await browser.texts('[aria-pressed=true]')).includes('Invert');
	return { x: left + along * width, y: 2 + (inverted ? top + depth * ROW : bottom - (depth + 1) * ROW) };
}

/**
 * The name and the cells of the tooltip there; none if there is no frame.
 * @param {Browser} browser
 * @param {number} along
 * @param {number} depth
 */
async function tooltip(browser, along, depth) {
	await browser.hover(await place(browser, along, depth));
	return browser.texts('.sift-tooltip:not([hidden]) :is(.sift-name, td)');
}

/** @type {(browser: Browser, along: number, depth: number) => Promise<string | undefined>} */
const nameAt = async (browser, along, depth) => (await tooltip(browser, along, depth))[0];

/**
 * @param {Browser} browser
 * @param {number} along
 * @param {number} depth
 * @returns {Promise<number[]>} red, green, blue and alpha
 */
async function pixel(browser, along, depth) {
	const { x, y } = await place(browser, along, depth);
	const { left, top } = await browser.bounds('canvas');
	return browser.evaluate(`{
		const copy = new OffscreenCanvas(1, 1).getContext('2d');
		copy.drawImage(document.querySelector('canvas'), ${Math.round(left - x)}, ${Math.round(top - y)});
		[...copy.getImageData(0, 0, 1, 1).data];
	}`);
}

/**
 * @param {Browser} browser
 * @param {string} query
 */
async function search(browser, query) {
	await browser.press('/', ...query);
	while ((await browser.texts('[aria-busy]')).length)
		await browser.settle();
	await browser.press('Enter');
	return browser.text('output');
}

/** @type {(browser: Browser, index: number) => Promise<void>} */
const pickThread = (browser, index) => browser.evaluate(`{
	const picker = document.querySelector('select');
	picker.selectedIndex = ${index};
	picker.dispatchEvent(new Event('change'));
}`);

runTests({
	async 'a tooltip gives the total and the self'(browser) {
		await showStacks(browser, STACKS);
		equal(await browser.texts('h1, header p'), ['perf.data', 'cycles: 5 samples, 1,000 events']);
		equal(await tooltip(browser, 0.4, 3),
			['parse', 'total', '50.00%', '2 samples, 500 events', 'self', '20.00%', '1 sample, 200 events']);
		equal(await tooltip(browser, 0.4, 4), []);
	},

	async 'kinds of code differ in colour'(browser) {
		await showStacks(browser, ['101|alpha|1|/bin/app|//anon|write']);
		const [user, jit, kernel] =
			[await pixel(browser, 0.5, 2), await pixel(browser, 0.5, 3), await pixel(browser, 0.5, 4)];
		ok(user[1] > user[2] + 60 && jit[1] > jit[0] && kernel[0] > kernel[1] + 60,
			`${user} should be amber, ${jit} green and ${kernel} red`);
		equal(await browser.texts('.sift-legend > span'), ['thread', 'user', 'JIT', 'kernel']);
	},

	async 'a click zooms, and a caller or the button leads back'(browser) {
		await showStacks(browser, STACKS);
		await browser.click(await place(browser, 0.6, 3));
		equal([await nameAt(browser, 0.01, 3), await nameAt(browser, 0.3, 4)], ['print', 'lex']);
		equal((await tooltip(browser, 0.99, 4)).slice(0, 3), ['write', 'total', '20.00%']);
		await browser.click(await place(browser, 0.5, 1));
		equal([await nameAt(browser, 0.01, 3), await nameAt(browser, 0.99, 3)], ['parse', 'print']);
		await browser.clickOn('button[title^=Show]');
		equal(await nameAt(browser, 0.99, 1), 'beta');
	},

	async 'a search highlights, and counts each stack once'(browser) {
		await showStacks(browser, STACKS);
		const before = await pixel(browser, 0.1, 4);
		equal(await search(browser, 'lex'), '40.00%');
		differ(await pixel(browser, 0.1, 4), before);
		equal(await pixel(browser, 0.1, 4), await pixel(browser, 0.55, 4));
		equal(await search(browser, 'walk'), '20.00%');
		equal(await search(browser, '^(parse|lex)$'), '60.00%');
		equal(await search(browser, 'LEX'), 'no match');
		equal(await search(browser, '(('), 'bad pattern');
		await browser.press('Escape');
		equal([await browser.text('output'), await pixel(browser, 0.1, 4)], ['', before]);
	},

	async 'a search leaves out the names of threads, and no pattern freezes the page'(browser) {
		await showStacks(browser,
			['101|forker|60|main|wait', '101|forker|40|main|forker', `102|b|100|${'a'.repeat(60)}!`]);
		equal(await search(browser, '^forker$'), '20.00%');
		equal(await search(browser, '^(a+)+$'), 'pattern too slow');
		equal(await search(browser, 'wait'), '30.00%');
	},

	async 'Enter goes from match to match, even to one that is too thin or too high to see'(browser) {
		const tower = Array.from({ length: 90 }, (_, i) => `f${i}`).join('|');
		const current = () => browser.text('.sift-status .sift-name');

		await showStacks(browser, ['101|alpha|500000|main|lex_a', `101|alpha|1|zed|${tower}|lex_b`]);
		await search(browser, 'lex');
		equal(await current(), 'lex_a');
		await browser.press('Enter');
		equal([await current(), await nameAt(browser, 0.5, 93)], ['lex_b', 'lex_b']);
		await browser.press('n');
		equal([await current(), await nameAt(browser, 0.5, 3)], ['lex_a', 'lex_a']);
	},

	async 'the keys go on working after a search, a click and a pick, and Esc leaves a box'(browser) {
		const isInverted = async () => (await browser.texts('[aria-pressed=true]')).includes('Invert');
		const focused = () => browser.evaluate('document.activeElement.className');

		await showStacks(browser, STACKS);
		await search(browser, 'lex');
		await browser.press('i');
		ok(await isInverted());
		await browser.clickOn('h1');
		await browser.press('i');
		ok(!await isInverted());
		await browser.evaluate('document.querySelector("select").focus()');
		await pickThread(browser, 1);
		equal(await focused(), 'sift-stage');
		for (const box of ['select', 'input']) {
			await browser.evaluate(`document.querySelector('${box}').focus()`);
			await browser.press('Escape');
			equal(await focused(), 'sift-stage');
		}
	},

	async 'a thin tower adds no blank space, and the tooltip follows the scrolling'(browser) {
		/** @type {(name: string, length: number) => string} */
		const tower = (name, length) => Array.from({ length }, (_, i) => `${name}${i}`).join('|');

		await showStacks(browser, [`101|alpha|995|${tower('f', 58)}`, `101|alpha|5|${tower('u', 120)}`]);
		equal((await browser.bounds('.sift-stage > div')).height, 60 * ROW);
		equal(await browser.texts('.sift-cropped:not([hidden])'), ['Thin towers go on. Zoom in to see them.']);
		equal(await nameAt(browser, 0.5, 10), 'f8');
		await browser.evaluate(`document.querySelector('.sift-stage').scrollTop -= ${5 * ROW}`);
		await browser.settle();
		equal(await browser.text('.sift-tooltip .sift-name'), 'f13');
	},

	async 'the page and the picture have the filters and what was left out, and nothing is cut'(browser) {
		const title = 'long '.repeat(60);
		const options = ['-i', `${FIXTURES}/sched-lost.data`, '--off-cpu', '--cpu', '0-3', '--title', title];

		await show(browser, 'flames.html', ...options);
		match(await browser.text('header p'), /not counted: \d/);
		match(await browser.text('.sift-warnings'), /^Filtered by --cpu 0-3.*not counted: .*lost/);
		for (const width of [390, 700, 1280]) {
			await browser.resize(width, 800);
			await search(browser, 'off');
			equal(await browser.evaluate(`[...document.querySelectorAll('main *:not(option)')].filter(e =>
				e.getBoundingClientRect().right > ${width} || e.clientWidth && e.scrollWidth > e.clientWidth + 1)
				.map(e => e.tagName + e.className)`), []);
		}
		await show(browser, 'flames.svg', ...options);
		match((await browser.texts('.caveat')).join(''), /^Filtered by --cpu 0-3.*not counted: .*lost/);
		equal((await browser.texts('.title')).join(''), title);
		equal(await browser.evaluate(`[...document.querySelectorAll('text')]
			.filter(e => e.getBoundingClientRect().right > 1200).length`), 0);
	},

	async 'inverted, it starts from the innermost functions'(browser) {
		await showStacks(browser, STACKS);
		await browser.clickOn('button[title^=Start]');
		equal(await tooltip(browser, 0.01, 1), ['lex', 'total', '40.00%', '2 samples, 400 events']);
		equal([await nameAt(browser, 0.01, 2), await nameAt(browser, 0.35, 2), await nameAt(browser, 0.35, 4)],
			['parse', 'print', 'alpha']);
		equal(await search(browser, 'print'), '30.00%');
		await browser.press('i');
		equal(await nameAt(browser, 0.01, 1), 'alpha');
	},

	async 'the picker offers names and single threads'(browser) {
		await showStacks(browser, STACKS);
		equal((await browser.texts('option')).map(text => text.trim()), ['All threads', 'alpha (2 threads) · 80.00%',
			'alpha (101) · 50.00%', 'alpha (102) · 30.00%', 'beta (103) · 20.00%']);
		await search(browser, 'lex');
		await pickThread(browser, 3);
		equal([await nameAt(browser, 0.01, 3), await nameAt(browser, 0.99, 3)], ['print', 'print']);
		equal(await browser.text('output'), '33.33% (10.00% of all)');
		equal((await tooltip(browser, 0.99, 4)).slice(0, 3), ['write', 'total', '66.67% (20.00% of all)']);
		await pickThread(browser, 0);
		equal(await nameAt(browser, 0.99, 1), 'beta');
	},

	async 'the keys move and zoom'(browser) {
		await showStacks(browser, STACKS);
		await browser.press('ArrowUp', 'ArrowUp', 'ArrowUp', 'ArrowUp');
		match(await browser.text('.sift-status'), /^parsetotal 50.00%/);
		await browser.press('ArrowRight', 'Enter');
		equal(await nameAt(browser, 0.01, 3), 'print');
		await browser.press('Backspace');
		equal([await nameAt(browser, 0.02, 3), await nameAt(browser, 0.99, 1)], ['parse', 'alpha']);
		await browser.press('Escape');
		// Another spot, as Firefox sends no move to a pointer that stays.
		equal(await nameAt(browser, 0.98, 1), 'beta');
	},

	async 'a comparison colours by the change in share'(browser) {
		const base = ['201|alpha|500|main|parse', '201|alpha|7000|main|print', '201|alpha|500|main|reap',
			'202|beta|2000|main|walk'];
		/** @type {(stacks: string[], period: number) => string[]} */
		const sampled = (stacks, period) => stacks.flatMap(stack => {
			const [tid, comm, total, ...frames] = stack.split('|');
			return Array(Number(total) / period).fill([tid, comm, period, ...frames].join('|'));
		});
		record('base.data', base);
		await showStacks(browser, STACKS, '--diff', 'base.data');
		// So few samples show only noise.
		equal(await pixel(browser, 0.4, 3), await pixel(browser, 0.9, 3));

		record('base.data', sampled(base, 10));
		await showStacks(browser, sampled(STACKS, 10), '--diff', 'base.data');
		const [grown, shrunk, same] =
			[await pixel(browser, 0.4, 3), await pixel(browser, 0.6, 3), await pixel(browser, 0.9, 3)];
		ok(grown[0] > grown[2] + 99 && shrunk[2] > shrunk[0] + 99 && Math.abs(same[0] - same[2]) < 9,
			`${grown} should be red, ${shrunk} blue and ${same} grey`);
		equal((await tooltip(browser, 0.6, 3)).slice(7),
			['base', '70.00%', '700 samples, 7,000 events', 'change', '', '−40.00 points, ×0.43']);
		match(await browser.text('header p'), /against base.data: .* 5.00% of it in stacks that are gone/);
		match(await browser.text('.sift-legend'), /halved.*doubled/);
		equal(await browser.texts('option'), ['All threads', 'alpha · 80.00%', 'beta · 20.00%']);
		equal(await search(browser, 'parse'), '50.00%, was 5.00%');
		equal(await search(browser, 'reap'), 'gone, was 5.00%');
		match((await tooltip(browser, 0.77, 3)).join(), /^reap,.*gone$/);
	},

	async 'awkward names are only text'(browser) {
		const options = ['--title', '</title>&<b>'];
		await showStacks(browser, AWKWARD.map(name => `101|</script>|1|${name}`), ...options);
		for (const [index, name] of [...AWKWARD].sort().entries())
			equal(await nameAt(browser, (index + 0.5) / AWKWARD.length, 2), name);
		equal([await browser.text('title'), await browser.text('h1')], [options[1], options[1]]);
		equal(await nameAt(browser, 0.5, 1), '</script>');
		equal(await search(browser, 'operator[]'), '14.29%');

		await show(browser, 'flames.svg', '--symfs', '.', ...options);
		equal(await browser.texts('parsererror, script, img'), []);
		equal((await browser.texts('g title')).slice(2).sort(),
			AWKWARD.map(name => `${name} (1 sample, 14.29%)`).sort());
		ok((await browser.texts('g text')).includes('std::map<…>::operator[]'));
	},

	async 'the thread names of a real recording survive'(browser) {
		const input = ['-i', `${FIXTURES}/sched-8cpu-callchains.data`, '-e', 'sched:sched_switch'];
		execFileSync('perfsift', ['flamegraph', '--format', 'json', '-o', 'rows', ...input], { stdio: 'pipe' });
		const names = new Set(readFileSync('rows', 'utf8').trim().split('\n').map(row => JSON.parse(row).comm));

		await show(browser, 'flames.html', ...input);
		const offered = await browser.texts('option');
		ok([...names].some(name => /[<;"]/.test(name)));
		for (const name of names)
			ok(/[^ -~]/.test(name) || offered.some(text => text.startsWith(`${name} (`)), name);
		await show(browser, 'flames.svg', ...input);
		equal(await browser.texts('parsererror'), []);
	},

	async 'numbers above 2^53 are exact'(browser) {
		await showStacks(browser, ['101|alpha|9007199254740993|main|a', '101|alpha|9223372036854775808|main|b']);
		equal((await tooltip(browser, 0.5, 2))[3], '2 samples, 9,232,379,236,109,516,801 events');
	},

	async 'the theme follows the system until it is switched'(browser) {
		const paper = () => browser.evaluate('getComputedStyle(document.querySelector(".sift-flame")).backgroundColor');
		await showStacks(browser, STACKS);
		const light = await paper();
		if (!await browser.prefer('dark'))
			return `${browser.name} cannot be told the system’s theme`;
		differ(await paper(), light);
		await browser.press('t');
		equal(await paper(), light);
	},

	async 'a deep graph scrolls, and follows the window'(browser) {
		await showStacks(browser, [`101|alpha|1|${Array.from({ length: 100 }, (_, i) => `f${i}`).join('|')}`]);
		equal(await nameAt(browser, 0.5, 0), 'all');
		await browser.press(...Array(101).fill('ArrowUp'));
		await browser.resize(700, 600);
		equal(await nameAt(browser, 0.99, 101), 'f99');
		equal((await pixel(browser, 0.99, 101))[3], 255);
	},

	async 'an empty graph says so'(browser) {
		await showStacks(browser, STACKS, '--tid', '1');
		await browser.press('ArrowUp', 'ArrowUp', 'ArrowLeft', 'Enter', 'i');
		equal(await browser.text('.sift-status'), 'There is nothing to show.');
	},

	async 'half a million nodes are usable'(browser) {
		await showStacks(browser, Array.from({ length: 50000 }, (_, i) =>
			`101|alpha|1|a${i % 10}|b${i % 100}|c${i}|d|e|f|g|h|i|j|k|z${i % 4}`));
		await browser.click(await place(browser, 0.005, 3));
		equal((await tooltip(browser, 0.99, 3)).slice(0, 4), ['b0', 'total', '1.00%', '500 samples']);
		equal(await search(browser, 'z3'), '25.00%');
		await browser.press('i');
		equal((await tooltip(browser, 0.99, 1)).slice(0, 3), ['z3', 'total', '25.00%']);
	},

	async 'two viewers share a page without meeting'(browser) {
		await showStacks(browser, STACKS);
		writeFileSync('two.html',
			readFileSync('flames.html', 'utf8').replace('100vh"></main>', '50vh"></main><aside></aside>'));
		await browser.open('two.html');
		await browser.evaluate(`(window.second = siftFlame.mount(document.querySelector('aside'),
			JSON.parse(document.getElementById('data').textContent))).focus()`);
		await browser.press('/', ...'lex');
		equal(await browser.texts('output'), ['', '40.00%']);
		await browser.evaluate('second.unmount()');
		equal(await browser.texts('output'), ['']);
	},
});
