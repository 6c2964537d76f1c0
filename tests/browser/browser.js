// What tests can do in any headless browser, with real mouse and key events. A subclass speaks each one's protocol.
'use strict';
const { pathToFileURL } = require('url');

/** @typedef {{x: number, y: number}} Place */

class Browser {
	/**
	 * @param {string} name
	 * @param {import('child_process').Child} child
	 */
	constructor(name, child) {
		this.name = name;
		this.child = child;
		/** @type {Map<number, {resolve: (result: any) => void, reject: (error: unknown) => void}>} */
		this.calls = new Map();
		this.lastId = 0;
		/** @type {string[]} errors, console output and requests since the page was opened */
		this.incidents = [];
		this.url = '';
		/** @type {import('./run.js').Browser} itself, with what its subclass adds */
		this.driver = /** @type {any} */ (this);

		child.on('error', cause => this.abandon(cause));
		child.on('exit', cause => this.abandon(cause));
	}

	/** @param {unknown} cause */
	abandon(cause) {
		for (const call of this.calls.values())
			call.reject(new Error(
				`${this.name} is not running (${cause}); try \`make dev-deps\`, or set ${this.name.toUpperCase()}`));
	}

	/**
	 * @param {string} method
	 * @param {object} params
	 * @returns {Promise<any>}
	 */
	send(method, params = {}) {
		return new Promise((resolve, reject) => {
			this.calls.set(++this.lastId, { resolve, reject });
			this.driver.write({ id: this.lastId, method, params });
		});
	}

	/**
	 * @param {number} id
	 * @param {unknown} result
	 * @param {string | undefined} failure
	 */
	answer(id, result, failure) {
		if (failure)
			this.calls.get(id)?.reject(new Error(failure));
		else
			this.calls.get(id)?.resolve(result);
		this.calls.delete(id);
	}

	/** @param {string} url */
	noteRequest(url) {
		if (url !== this.url && !/^(data|blob):/.test(url))
			this.incidents.push(`request for ${url}`);
	}

	async stop() {
		const exited = new Promise(resolve => this.child.on('exit', resolve));

		await this.driver.quit().catch(() => {});
		await exited;
	}

	/** @param {string} path */
	async open(path) {
		this.url = pathToFileURL(path).href;
		await this.driver.navigate();
		await this.settle();
	}

	/** Waits until what has happened so far is on the screen. */
	settle() {
		return this.driver.evaluate(
			'new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))');
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string>}
	 */
	text(selector) {
		return this.driver.evaluate(`document.querySelector(${JSON.stringify(selector)}).textContent`);
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<string[]>}
	 */
	texts(selector) {
		return this.driver.evaluate(
			`[...document.querySelectorAll(${JSON.stringify(selector)})].map(e => e.textContent)`);
	}

	/**
	 * @param {string} selector
	 * @returns {Promise<DOMRect>}
	 */
	bounds(selector) {
		return this.driver.evaluate(
			`document.querySelector(${JSON.stringify(selector)}).getBoundingClientRect().toJSON()`);
	}

	/** @param {Place} place */
	click(place) {
		return this.driver.drag(place, place);
	}

	/** @param {string} selector */
	async clickOn(selector) {
		const { x, y, width, height } = await this.bounds(selector);
		await this.click({ x: x + width / 2, y: y + height / 2 });
	}

	/** @param {string[]} keys characters, or names such as "Enter" */
	async press(...keys) {
		for (const key of keys)
			await this.driver.type(key);
	}
}

module.exports = { Browser };
