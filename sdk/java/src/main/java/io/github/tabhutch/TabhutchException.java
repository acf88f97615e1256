package io.github.tabhutch;

import java.time.Duration;
import java.util.Optional;

/** A failed call. It never holds the token. Its subclasses say what went wrong. */
@SuppressWarnings("serial")
public class TabhutchException extends RuntimeException {
  TabhutchException(String message) {
    super(message);
  }

  /** The server answered with an error. The common statuses have subclasses. */
  public static class Refused extends TabhutchException {
    private final Refusal refusal;

    Refused(Refusal refusal) {
      super(refusal.code() == null ? refusal.detail() : refusal.code() + ": " + refusal.detail());
      this.refusal = refusal;
    }

    /** The HTTP status. */
    public int status() {
      return refusal.status();
    }

    /** The server's stable code, such as {@code queue_full}. A gateway's refusal has none. */
    public Optional<String> code() {
      return Optional.ofNullable(refusal.code());
    }

    /** How long the server asked the client to wait. */
    public Optional<Duration> retryAfter() {
      return Optional.ofNullable(refusal.retryAfter());
    }
  }

  /** 400: a field is wrong, or the host or the kind of browser lacks a feature. */
  public static final class BadRequest extends Refused {
    BadRequest(Refusal refusal) {
      super(refusal);
    }
  }

  /** 401: the token is missing or wrong. */
  public static final class Unauthorized extends Refused {
    Unauthorized(Refusal refusal) {
      super(refusal);
    }
  }

  /** 403: the token may not do this. */
  public static final class Forbidden extends Refused {
    Forbidden(Refusal refusal) {
      super(refusal);
    }
  }

  /** 404: there is no such session, checkpoint or profile. */
  public static final class NotFound extends Refused {
    NotFound(Refusal refusal) {
      super(refusal);
    }
  }

  /** 409: the request contradicts the session. */
  public static final class Conflict extends Refused {
    Conflict(Refusal refusal) {
      super(refusal);
    }
  }

  /** 429 or 503, after the retries that were allowed. */
  public static final class Busy extends Refused {
    Busy(Refusal refusal) {
      super(refusal);
    }
  }

  /** The time ran out. The request may have had its effect. */
  public static final class Timeout extends TabhutchException {
    Timeout(String message) {
      super(message);
    }
  }

  /** No connection could be made, so the request had no effect. */
  public static final class Unreachable extends TabhutchException {
    Unreachable(String message) {
      super(message);
    }
  }

  /** The connection failed. The request may have had its effect. */
  public static final class Connection extends TabhutchException {
    Connection(String message) {
      super(message);
    }
  }

  /** The answer was not the JSON that was expected. */
  public static final class Protocol extends TabhutchException {
    Protocol(String message) {
      super(message);
    }
  }

  /** The thread was interrupted, and its flag is set again. The request may have had its effect. */
  public static final class Interrupted extends TabhutchException {
    Interrupted() {
      super("the call was interrupted");
    }
  }
}
