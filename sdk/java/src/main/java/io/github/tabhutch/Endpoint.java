package io.github.tabhutch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;

/** Where requests go, and as whom. */
record Endpoint(String root, Optional<String> token, Optional<String> project) {
  private static final String BAD_URL = "the server's address must be an http, https, ws or wss URL";

  /** Either argument may be null, for the environment's. */
  static Endpoint of(String address, String explicitToken) {
    URI url = parse(given(address).or(() -> given(System.getenv("TABHUTCH_URL")))
        .orElseThrow(() -> new IllegalArgumentException("there is no address: set TABHUTCH_URL, or call url()")));
    Optional<String> token = given(explicitToken)
        .or(() -> parameter(url, "token"))
        .or(() -> given(System.getenv("TABHUTCH_TOKEN")));
    // The JDK's own complaint about a header quotes its value.
    if (!token.orElse("").matches("[ -~]*")) {
      throw new IllegalArgumentException("the token must be printable ASCII");
    }
    String scheme = url.getScheme().replace("ws", "http");
    String root = scheme + "://" + url.getRawAuthority() + url.getRawPath().replaceAll("/+$", "");
    return new Endpoint(root, token, parameter(url, "project"));
  }

  /** Makes text one element of a path or a query. Dots are escaped too, so {@code ..} goes nowhere. */
  static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace(".", "%2E");
  }

  /** The target is a path and perhaps a query, escaped already. */
  URI resolve(String target) {
    String joint = target.contains("?") ? "&" : "?";
    return URI.create(root + target + project.map(name -> joint + "project=" + escape(name)).orElse(""));
  }

  String redact(String text) {
    return token.map(secret -> text.replace(secret, "[token]")).orElse(text);
  }

  @Override
  public String toString() {
    return root;
  }

  private static URI parse(String address) {
    URI url;
    try {
      url = new URI(address);
    } catch (URISyntaxException quotesTheAddress) {
      throw new IllegalArgumentException(BAD_URL);
    }
    if (url.getHost() == null || url.getPort() > 65535 || !String.valueOf(url.getScheme()).matches("(http|ws)s?")) {
      throw new IllegalArgumentException(BAD_URL);
    }
    if (url.getRawUserInfo() != null) {
      throw new IllegalArgumentException("the address must not hold a user or a password");
    }
    return url;
  }

  /** A value that was read from a file often has a byte order mark or a line's end. */
  private static Optional<String> given(String value) {
    return Optional.ofNullable(value).map(text -> text.replace("\uFEFF", "").strip()).filter(text -> !text.isEmpty());
  }

  private static Optional<String> parameter(URI url, String name) {
    return Arrays.stream(Objects.requireNonNullElse(url.getRawQuery(), "").split("&"))
        .filter(pair -> pair.startsWith(name + "="))
        .findFirst()
        .flatMap(pair -> given(URLDecoder.decode(pair.substring(name.length() + 1), UTF_8)));
  }
}
