// The little of Node that the tests use. Not every packaging of Node comes with its types.

declare function require(name: string): unknown;
declare const module: { exports: unknown };
declare const process: {
	env: Record<string, string | undefined>;
	exitCode?: number;
	getuid(): number;
	chdir(folder: string): void;
};

declare module 'assert' {
	function ok(value: unknown, message?: string): void;
	function match(text: string, pattern: RegExp): void;
	function deepStrictEqual<T>(actual: T, expected: T): void;
	function notDeepStrictEqual<T>(actual: T, expected: T): void;
}

declare module 'child_process' {
	interface Pipe {
		write(text: string): void;
		setEncoding(encoding: 'utf8'): Pipe;
		on(event: 'data' | 'error', listener: (text: string) => void): void;
	}
	interface Child {
		stdio: Pipe[];
		on(event: 'exit' | 'error', listener: (cause: unknown) => void): void;
	}
	function spawn(program: string, words: string[], options: { stdio: string[]; env?: object }): Child;
	function spawnSync(program: string, words: string[]): { error?: Error; status: number | null };
	function execFileSync(program: string, words: string[], options: { input?: string; stdio: 'pipe' }): unknown;
}

declare module 'fs' {
	function mkdtempSync(prefix: string): string;
	function readFileSync(path: string, encoding: 'utf8'): string;
	function writeFileSync(path: string, text: string): void;
}

declare module 'os' {
	function tmpdir(): string;
}

declare module 'url' {
	function pathToFileURL(path: string): URL;
}

declare module 'ws' {
	class WebSocket {
		constructor(url: string);
		on(event: 'open' | 'error' | 'message', listener: (data: unknown) => void): WebSocket;
		send(text: string): void;
	}
	export = WebSocket;
}
