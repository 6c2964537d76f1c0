// The parts of the viewer that are not canvas. Names only ever become text nodes, never markup.
/* exported button, caveatList, describe, element, keyHelp, legend, matchText, threadPicker */
/* global FrameKind, amountText, changeText, cssColor, percentText */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} role its class, without the prefix; or empty
 * @param {(Node | string)[]} content
 */
function element(tag, role, ...content) {
	const made = document.createElement(tag);
	if (role)
		made.className = `sift-${role}`;
	made.append(...content);
	return made;
}

/**
 * @param {string} label
 * @param {string} hint
 * @param {() => void} action
 */
function button(label, hint, action) {
	return Object.assign(element('button', '', label), { type: 'button', title: hint, onclick: action });
}

/** @param {number} color */
function swatch(color) {
	const made = element('i', 'swatch');
	made.style.background = cssColor(color);
	return made;
}

/** @param {FlameData} data */
function legend(data) {
	const used = new Set(data.frameKinds);

	if (data.hasBase) {
		return element('div', 'legend', element('span', '', 'share of the total: halved',
			element('span', 'scale', ...data.changeColors.map(swatch)), 'doubled or new'));
	}
	return element('div', 'legend', ...data.kinds
		.filter((_, i) => i !== FrameKind.MARK && used.has(i))
		.map(kind => element('span', '', swatch(kind.color), kind.label)));
}

/**
 * Whoever is passed the page has not seen the command, or what it warned of.
 * @param {string[]} caveats
 */
function caveatList(caveats) {
	return caveats.length ? element('div', 'warnings', ...caveats.map(text => element('p', '', text))) : '';
}

function keyHelp() {
	const keys = [['←↑↓→', 'move'], ['Enter', 'zoom'], ['Esc', 'reset'], ['/', 'search'], ['N', 'next match']];
	return element('div', 'keys', ...keys.map(([key, does]) => element('span', '', element('kbd', '', key), does)));
}

/**
 * Two recordings share no tids, so a comparison or a sum of many offers only names.
 * @param {Profile} profile
 * @param {(threads: number[] | null) => void} onPick
 */
function threadPicker(profile, onPick) {
	const { data, main } = profile;
	const picker = element('select', '', element('option', '', 'All threads'));
	/** @type {(number[] | null)[]} */
	const picks = [null];
	/** @type {(choice: ThreadChoice, label: string) => void} */
	const offer = (choice, label) => {
		picker.append(element('option', '', `${label} · ${percentText(main.share(choice.weight))}`));
		picks.push(choice.threads);
	};

	for (const group of profile.threadChoices()) {
		const several = group.members.length > 1;
		const byName = data.hasBase || data.isMerged;

		if (byName || several)
			offer(group, byName ? group.name : `${group.name} (${group.members.length} threads)`);
		for (const member of byName ? [] : group.members) {
			const { pid, tid } = data.threads[member.threads[0]];
			offer(member, `${several ? '\u2003' : ''}${member.name} (${pid === tid ? tid : `${pid}/${tid}`})`);
		}
	}
	picker.setAttribute('aria-label', 'Thread');
	picker.onchange = () => onPick(picks[picker.selectedIndex]);
	return picker;
}

/**
 * The share of the whole recording; and before it that of the picked threads, which fill the width.
 * @param {Tree} tree
 * @param {Side} side
 * @param {Int32Array} stacks
 */
function shareText({ root }, side, stacks) {
	const weight = side.weigh(stacks), ofAll = percentText(side.share(weight));

	return root.stacks.length === side.rounded.length ? ofAll
		: `${percentText(weight && weight / side.weigh(root.stacks))} (${ofAll} of all)`;
}

/**
 * @param {Tree} tree
 * @param {FrameSearch} search
 */
function matchText(tree, search) {
	const { data, main, base } = tree.profile, stacks = search.within(tree.root.stacks);

	if (!main.weigh(stacks) && !base.weigh(stacks))
		return search.trouble || 'no match';
	if (!data.hasBase)
		return shareText(tree, main, stacks);
	return `${main.weigh(stacks) ? shareText(tree, main, stacks) : 'gone'}, ${
		base.weigh(stacks) ? `was ${shareText(tree, base, stacks)}` : 'new'}`;
}

/**
 * The figures of a box, as rows of a label, a share and an amount.
 * @param {Tree} tree
 * @param {Box} box
 * @returns {string[][]}
 */
function figures(tree, box) {
	const { data, main, base } = tree.profile;
	/** @type {(side: Side, stacks: Int32Array) => number} */
	const share = (side, stacks) => side.share(side.weigh(stacks));
	/** @type {(label: string, side: Side, stacks: Int32Array) => string[]} */
	const row = (label, side, stacks) =>
		[label, shareText(tree, side, stacks), amountText(data, side.count(stacks))];
	const rows = [row('total', main, box.stacks)];

	if (!tree.inverted)
		rows.push(row('self', main, tree.stacksEndingIn(box)));
	if (data.hasBase) {
		rows.push(row('base', base, box.stacks));
		rows.push(['change', '', changeText(share(main, box.stacks), share(base, box.stacks))]);
	}
	return rows;
}

/**
 * What to say of a box: in full for a tooltip, and in one line.
 * @param {Tree} tree
 * @param {Box} box
 */
function describe(tree, box) {
	const { data } = tree.profile;
	const name = data.frameNames[box.frame];
	const kind = data.kinds[data.frameKinds[box.frame]];
	const rows = figures(tree, box);
	const table = element('table', '',
		...rows.map(row => element('tr', '', ...row.map(cell => element('td', '', cell)))));

	return {
		card: [
			element('div', 'name', name),
			box.parent && data.frameKinds[box.frame] !== FrameKind.MARK
				? element('div', 'kind', data.hasBase ? '' : swatch(kind.color), kind.label)
				: '',
			table,
		],
		line: [
			element('span', 'name', name),
			element('span', '',
				rows.map(([label, ...cells]) => `${label} ${cells.filter(Boolean).join(', ')}`).join(' · ')),
		],
	};
}
