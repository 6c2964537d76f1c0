// Numbers and names as a person reads them. Like the rest of perfsift, they do not depend on the locale.
/* exported amountText, changeText, countedText, cssColor, durationText, fitLabel, percentText */

/**
 * @param {bigint | number} count
 * @param {string} noun
 */
function countedText(count, noun) {
	return `${count.toLocaleString('en-US')} ${noun}${Number(count) === 1 ? '' : 's'}`;
}

/**
 * Rounds an exact tie to even, as C's printf does, so that a figure agrees with the heading.
 * @param {number} value
 * @param {number} decimals
 */
function fixedText(value, decimals) {
	const isTie = value * 2 ** (decimals + 1) % 2 === 1;
	return (isTie ? 2 * Math.round(value * 10 ** decimals / 2) / 10 ** decimals : value).toFixed(decimals);
}

/** @param {number} ns */
function durationText(ns) {
	const units = ['µs', 'ms', 's'];
	let size = ns / 1e3;

	if (ns < 1e3)
		return `${ns} ns`;
	for (; size >= 999.95 && units.length > 1; units.shift())
		size /= 1e3;
	return `${fixedText(size, size < 9.9995 ? 3 : size < 99.995 ? 2 : 1)} ${units[0]}`;
}

/**
 * @param {FlameData} data
 * @param {Amount} amount
 */
function amountText(data, { samples, weight }) {
	const counted = countedText(samples, data.sampleNoun);

	if (weight === samples)
		return counted;
	return `${counted}, ${data.unit === 'ns' ? durationText(Number(weight)) : countedText(weight, 'event')}`;
}

/** @param {number} share */
function percentText(share) {
	return share > 0 && share < 0.00005 ? '<0.01%' : `${fixedText(100 * share, 2)}%`;
}

/**
 * @param {number} share
 * @param {number} baseShare
 */
function changeText(share, baseShare) {
	const points = `${share < baseShare ? '−' : '+'}${(100 * Math.abs(share - baseShare)).toFixed(2)} points`;
	return `${points}, ${!baseShare ? 'new' : !share ? 'gone' : `×${(share / baseShare).toFixed(2)}`}`;
}

/** @param {number} color 0xRRGGBB */
function cssColor(color) {
	return `#${color.toString(16).padStart(6, '0')}`;
}

/**
 * A name that is too long loses its parameters and template arguments, then its namespaces, then its end.
 * @param {FlameData} data
 * @param {number} frame
 * @param {number} columns
 */
function fitLabel(data, frame, columns) {
	let label = data.frameNames[frame];

	if (label.length > columns)
		label = data.frameShortNames[frame] || label;
	while (label.length > columns && label.includes('::'))
		label = label.slice(label.indexOf('::') + 2);
	return label.length > columns ? `${[...label].slice(0, columns - 1).join('')}…` : label;
}
