// What page.c writes in front of the scripts.

declare const FrameKind: Record<'THREAD' | 'MARK', number>;
declare const SURE_ROWS: number;
declare const TOWER_PERCENT: number;
