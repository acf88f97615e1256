import type { Failure, Result } from './generated/models.ts';

export class TabhutchError extends Error {
  override name = this.constructor.name;
}

/** No server was found, or the connection to it failed. */
export class UnreachableError extends TabhutchError {}

/** The server did not answer in time. The request may still have its effect. */
export class RequestTimeoutError extends TabhutchError {}

/** A refusal. */
export class ApiError extends TabhutchError {
  readonly status: number;
  /** Stable, and empty if something other than tabhutch answered. */
  readonly code: string;
  readonly detail: string;
  readonly retryAfterMs: number | undefined;

  constructor(status: number, code: string, detail: string, retryAfterMs?: number) {
    super(`${code || status}: ${detail}`);
    this.status = status;
    this.code = code;
    this.detail = detail;
    this.retryAfterMs = retryAfterMs;
  }
}

/** 400. */
export class BadRequestError extends ApiError {}
/** 401. */
export class UnauthorizedError extends ApiError {}
/** 403. */
export class ForbiddenError extends ApiError {}
/** 404. */
export class NotFoundError extends ApiError {}
/** 409. */
export class ConflictError extends ApiError {}
/** 429 or 503, after any retries. */
export class BusyError extends ApiError {}

/** An action failed. */
export class ActionError extends TabhutchError {
  readonly op: string;
  readonly kind: string;
  readonly recoverable: boolean;
  readonly details: Record<string, unknown>;
  /** There is none if the client itself refused the action. */
  readonly result: Result | undefined;

  constructor(op: string, failure: Failure, result?: Result) {
    super(`${op}: ${failure.kind}: ${failure.message}`);
    this.op = op;
    this.kind = failure.kind;
    this.recoverable = failure.recoverable;
    this.details = failure.details ?? {};
    this.result = result;
  }
}
