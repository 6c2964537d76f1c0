// What page.c defines for the scripts, with the values that C has.
declare const Kind: Readonly<Record<string, number>>;
declare const Cause: Readonly<Record<string, number>>;
declare const Waker: Readonly<Record<string, number>>;
declare const STATES: number, SAMPLES: number, GAPS: number, CALLS: number;
declare const CLIPPED_START: number, CLIPPED_END: number, WHOLE: number;
