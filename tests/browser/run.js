// Runs tests in the browser that BROWSER names, and reports in TAP.
'use strict';
const { deepStrictEqual } = require('assert');
const { mkdtempSync } = require('fs');
const { tmpdir } = require('os');
const { Chromium } = require('./chromium.js');
const { Firefox } = require('./firefox.js');

/** @typedef {Chromium | Firefox} Browser */

/**
 * Runs each test in one scratch folder. A test also fails if its page logs anything or asks for any resource.
 * @param {Record<string, (browser: Browser) => Promise<string | void>>} tests by name; one may give a reason to skip it
 */
async function runTests(tests) {
	const folder = mkdtempSync(`${tmpdir()}/browser-`);
	const browser = new (process.env.BROWSER === 'firefox' ? Firefox : Chromium)(mkdtempSync(`${folder}/profile-`));

	process.chdir(folder);
	console.log(`1..${Object.keys(tests).length}`);
	await browser.start();
	for (const [index, [name, test]] of Object.entries(tests).entries()) {
		try {
			await browser.hover({ x: 0, y: 0 });
			await browser.resize(1032, 600);
			await browser.prefer('light');
			const excuse = await test(browser);
			deepStrictEqual(browser.incidents, []);
			console.log(`ok ${index + 1} ${excuse ? `# SKIP ${name}: ${excuse}` : `- ${name}`}`);
		} catch (error) {
			console.log(`not ok ${index + 1} - ${name}\n${/** @type {Error} */ (error).stack}`.replace(/\n/g, '\n# '));
			process.exitCode = 1;
		}
		browser.incidents = [];
	}
	await browser.stop();
}

module.exports = { runTests };
