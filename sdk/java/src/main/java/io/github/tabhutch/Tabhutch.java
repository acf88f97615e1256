package io.github.tabhutch;

import io.github.tabhutch.types.Branch;
import io.github.tabhutch.types.Browser;
import io.github.tabhutch.types.Browsers;
import io.github.tabhutch.types.CreateBrowser;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A blocking client of one server, which threads may share. Each {@code session} argument is an id or a name.
 * A failed call throws {@link TabhutchException}.
 */
public final class Tabhutch {
  private static final String BROWSERS = "/v1/browsers";

  private final Transport transport;

  private Tabhutch(Transport transport) {
    this.transport = transport;
  }

  /** Uses TABHUTCH_URL and TABHUTCH_TOKEN. */
  public static Tabhutch fromEnv() {
    return builder().build();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Makes a session. If its name is taken, wakes and returns that one. */
  public Browser create(CreateBrowser request) {
    return transport.call("POST", BROWSERS, Objects.requireNonNull(request, "request"), Browser.class);
  }

  /** Looks at a session, without waking it. */
  public Browser get(String session) {
    return transport.call("GET", path(session), null, Browser.class);
  }

  /** Lists sessions, oldest first. The first page is fetched now, and each other when it is needed. */
  public Stream<Browser> list(Filter filter) {
    String target = BROWSERS + filter.query();
    return Stream.iterate(page(target), Objects::nonNull, last -> pageAfter(target, last.next()))
        .flatMap(page -> page.browsers().stream());
  }

  /** Disconnects a session's clients, and returns once it is durably on disk. */
  public Browser sleep(String session) {
    return transport.call("POST", path(session) + "/sleep", null, Browser.class);
  }

  /** Returns once a session is awake. */
  public Browser wake(String session) {
    return transport.call("POST", path(session) + "/wake", null, Browser.class);
  }

  /** Makes sessions that carry on from where one is now: all, or none. */
  public List<Browser> branch(String session, Branch request) {
    Objects.requireNonNull(request, "request");
    return transport.call("POST", path(session) + "/branch", request, Browsers.class).browsers();
  }

  /** Ends a session, and wipes it. */
  public void delete(String session) {
    transport.call("DELETE", path(session), null, Void.class);
  }

  @Override
  public String toString() {
    return "Tabhutch[" + transport.endpoint() + "]";
  }

  private Browsers page(String target) {
    return transport.call("GET", target, null, Browsers.class);
  }

  private Browsers pageAfter(String target, String cursor) {
    return cursor == null || cursor.isEmpty() ? null : page(target + "&cursor=" + Endpoint.escape(cursor));
  }

  private static String path(String session) {
    if (session == null || session.isEmpty()) {
      throw new IllegalArgumentException("the session's id or name is empty");
    }
    return BROWSERS + "/" + Endpoint.escape(session);
  }

  /** How to reach a server. A bad value is an {@link IllegalArgumentException}. */
  public static final class Builder {
    private String url;
    private String token;
    private HttpClient http;
    private Duration timeout = Duration.ofMinutes(2);
    private int retries = 2;

    private Builder() {}

    /** An http, https, ws or wss address, whose query may hold token and project. The default is TABHUTCH_URL. */
    public Builder url(String value) {
      url = value;
      return this;
    }

    /** The server's token, or a project's key. The default is the address's, or TABHUTCH_TOKEN. */
    public Builder token(String value) {
      token = value;
      return this;
    }

    /** Bounds a whole call, with its retries. The default is two minutes. */
    public Builder timeout(Duration value) {
      if (value.isNegative() || value.isZero()) {
        throw new IllegalArgumentException("the timeout must be positive");
      }
      timeout = value;
      return this;
    }

    /** How many times a call may be repeated. The default is 2. */
    public Builder retries(int value) {
      if (value < 0) {
        throw new IllegalArgumentException("retries must not be negative");
      }
      retries = value;
      return this;
    }

    /** For a proxy, or certificates of your own. */
    public Builder httpClient(HttpClient value) {
      http = value;
      return this;
    }

    /** Checks the address and the token, and sends nothing. */
    public Tabhutch build() {
      Endpoint endpoint = Endpoint.of(url, token);
      return new Tabhutch(new Transport(http == null ? HttpClient.newHttpClient() : http, endpoint, timeout, retries));
    }
  }
}
