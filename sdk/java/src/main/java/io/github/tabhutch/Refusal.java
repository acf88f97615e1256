package io.github.tabhutch;

import java.io.Serializable;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.function.UnaryOperator;

/** An answer that is an error. Its code and its wait may be null. */
record Refusal(int status, String code, String detail, Duration retryAfter) implements Serializable {
  private record Body(String error, String detail) {}

  static Refusal of(HttpResponse<String> answer, UnaryOperator<String> redact) {
    int status = answer.statusCode();
    Duration wait = answer.headers().firstValue("Retry-After").map(Refusal::parseWait).orElse(null);
    Body body;
    try {
      body = Json.read(answer.body(), Body.class);
    } catch (IllegalArgumentException notOurs) {
      body = new Body(null, null);
    }
    if (body.error() == null || body.detail() == null) {
      return new Refusal(status, null, "the server answered " + status, wait);
    }
    return new Refusal(status, body.error(), redact.apply(body.detail()), wait);
  }

  TabhutchException exception() {
    return switch (status) {
      case 400 -> new TabhutchException.BadRequest(this);
      case 401 -> new TabhutchException.Unauthorized(this);
      case 403 -> new TabhutchException.Forbidden(this);
      case 404 -> new TabhutchException.NotFound(this);
      case 409 -> new TabhutchException.Conflict(this);
      case 429, 503 -> new TabhutchException.Busy(this);
      default -> new TabhutchException.Refused(this);
    };
  }

  private static Duration parseWait(String value) {
    if (value.matches("\\d{1,18}")) {
      return Duration.ofSeconds(Long.parseLong(value));
    }
    try {
      Duration wait = Duration.between(Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(value, Instant::from));
      return wait.isNegative() ? Duration.ZERO : wait;
    } catch (DateTimeParseException malformed) {
      return null;
    }
  }
}
