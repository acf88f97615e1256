export { Tabhutch, type Options } from './client.ts';
export * from './errors.ts';
export type * from './generated/models.ts';
export type { Session } from './session.ts';
export type { Command, Events, Port } from './streams.ts';
