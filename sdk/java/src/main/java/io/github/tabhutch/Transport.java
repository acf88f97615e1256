package io.github.tabhutch;

import io.github.tabhutch.TabhutchException.Busy;
import io.github.tabhutch.TabhutchException.Connection;
import io.github.tabhutch.TabhutchException.Interrupted;
import io.github.tabhutch.TabhutchException.Protocol;
import io.github.tabhutch.TabhutchException.Refused;
import io.github.tabhutch.TabhutchException.Timeout;
import io.github.tabhutch.TabhutchException.Unreachable;
import java.net.ConnectException;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Sends requests, and repeats those that are safe to repeat. */
record Transport(HttpClient http, Endpoint endpoint, Duration timeout, int retries) {
  /** The first wait between attempts, when the server names none. It doubles, up to 32 times this. */
  private static final Duration BACKOFF = Duration.ofMillis(250);

  /** The body may be null, and the type Void. */
  <T> T call(String method, String target, Object body, Class<T> type) {
    // Left alone, the JDK asks each plain connection to upgrade to HTTP/2.
    HttpRequest.Builder request = HttpRequest.newBuilder(endpoint.resolve(target)).version(HttpClient.Version.HTTP_1_1);
    endpoint.token().ifPresent(token -> request.header("Authorization", "Bearer " + token));
    if (body == null) {
      request.method(method, BodyPublishers.noBody());
    } else {
      request.method(method, BodyPublishers.ofString(Json.write(body))).header("Content-Type", "application/json");
    }
    try {
      return read(send(request.build()), type);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new Interrupted();
    }
  }

  private <T> T read(String answer, Class<T> type) {
    try {
      return type == Void.class && answer.isEmpty() ? null : Json.read(answer, type);
    } catch (IllegalArgumentException cause) {
      throw new Protocol(endpoint.redact(endpoint + " did not answer as tabhutch does: " + cause.getMessage()));
    }
  }

  private String send(HttpRequest request) throws InterruptedException {
    long start = System.nanoTime();
    for (int attempt = 0;; attempt++) {
      try {
        return attempt(request, left(start));
      } catch (TabhutchException failure) {
        Duration backoff = BACKOFF.multipliedBy(1L << Math.min(attempt, 5));
        Duration wait = failure instanceof Refused refused ? refused.retryAfter().orElse(backoff) : backoff;
        if (attempt == retries || !repeatable(request, failure) || wait.compareTo(left(start)) >= 0) {
          throw failure;
        }
        Thread.sleep(wait.toMillis() + 1);
      }
    }
  }

  private Duration left(long start) {
    return timeout.minusNanos(System.nanoTime() - start);
  }

  private String attempt(HttpRequest request, Duration limit) throws InterruptedException {
    // A request's own timeout ends with the headers, and would let a stalled body hang.
    Future<HttpResponse<String>> pending = http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    try {
      HttpResponse<String> answer = pending.get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
      if (answer.statusCode() / 100 != 2) {
        throw Refusal.of(answer, endpoint::redact).exception();
      }
      return answer.body();
    } catch (TimeoutException late) {
      throw new Timeout(endpoint + " did not answer within " + timeout.toMillis() + " ms");
    } catch (ExecutionException failed) {
      Throwable cause = failed.getCause();
      String message = endpoint.redact("call " + endpoint + ": " + cause);
      boolean unsent = cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException;
      throw unsent ? new Unreachable(message) : new Connection(message);
    } finally {
      if (!pending.isDone()) {
        pending.cancel(true);
      }
    }
  }

  /** tabhutch answers 429 and 503 only when it has done nothing. A gateway's, which have no code, promise nothing. */
  private static boolean repeatable(HttpRequest request, TabhutchException failure) {
    if (failure instanceof Unreachable || failure instanceof Busy busy && busy.code().isPresent()) {
      return true;
    }
    boolean gateway = failure instanceof Refused refused && (refused.status() == 502 || refused.status() == 504);
    return "GET".equals(request.method()) && (gateway || failure instanceof Busy || failure instanceof Connection);
  }
}
