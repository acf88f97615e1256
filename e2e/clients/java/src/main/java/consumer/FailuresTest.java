package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.tabhutch.Tabhutch;
import io.github.tabhutch.TabhutchException;
import io.github.tabhutch.types.Browser;
import io.github.tabhutch.types.CreateBrowser;
import io.github.tabhutch.types.Kind;
import io.github.tabhutch.types.State;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Against the scripted server of e2e/native_test.go. */
class FailuresTest {
  private static Tabhutch.Builder options(String script) {
    return Tabhutch.builder().url(System.getenv("MOCK_URL") + "/" + script).token("\uFEFFs3cret\r\n");
  }

  private static Tabhutch scripted(String script) {
    return options(script).build();
  }

  private static <T extends TabhutchException> T failure(Class<T> type, Tabhutch hutch) {
    return assertThrows(type, () -> hutch.create(CreateBrowser.builder().build()));
  }

  @Test
  void aNewerServerIsUnderstood() {
    Browser session = scripted("ok").get("a");
    assertEquals(State.UNKNOWN, session.state());
    assertEquals(Kind.CHROMIUM, session.kind());
    assertEquals(List.of(), session.notes());
    assertEquals(Instant.parse("2030-01-02T02:04:05.678Z"), session.createdAt());
  }

  @Test
  void retryAfterIsHonoured() {
    scripted("busy-dated-ok").wake("a");
    failure(TabhutchException.Busy.class, scripted("full-full-full-ok"));
    var error = failure(TabhutchException.Busy.class, scripted("closed-ok"));
    assertEquals(Optional.of(Duration.ofHours(1)), error.retryAfter());
  }

  @Test
  void onlyReadsAreRepeatedWhenTheOutcomeIsUnknown() {
    Tabhutch hutch = scripted("ok-drop-ok");
    hutch.wake("a");
    failure(TabhutchException.Connection.class, hutch);
    failure(TabhutchException.Busy.class, scripted("gateway-ok"));
    assertThrows(TabhutchException.Connection.class, () -> scripted("drop-full").delete("a"));
    scripted("drop-gateway-ok").get("a");
  }

  @Test
  void otherServersAreNotBelieved() {
    failure(TabhutchException.Protocol.class, scripted("foreign"));
    assertEquals(307, failure(TabhutchException.Refused.class, scripted("moved")).status());
  }

  @Test
  void aStalledAnswerTimesOut() {
    failure(TabhutchException.Timeout.class, options("stall-ok").timeout(Duration.ofMillis(500)).build());
  }

  @Test
  void anInterruptEndsTheCall() {
    Tabhutch hutch = scripted("stall");
    Thread.currentThread().interrupt();
    failure(TabhutchException.Interrupted.class, hutch);
    assertTrue(Thread.interrupted());
  }

  @Test
  void aClosedPortIsUnreachable() throws IOException {
    try (Socket held = new Socket()) {
      held.bind(new InetSocketAddress("127.0.0.1", 0));
      failure(TabhutchException.Unreachable.class, options("").url("http://127.0.0.1:" + held.getLocalPort()).build());
    }
  }

  @Test
  void theTokenIsNeverShown() {
    Tabhutch hutch = scripted("echo?token=s3cret&project=a%26b");
    assertEquals("novelty: Bearer [token] project=a%26b", failure(TabhutchException.Refused.class, hutch).getMessage());
    assertFalse(hutch.toString().contains("s3cret"));
    for (Tabhutch.Builder bad : List.of(
        options("").url("ftp://localhost/?token=s3cret"),
        options("").url("http://local host/?token=s3cret"),
        options("").url("http://localhost:92x2"),
        options("").url("http://me:s3cret@localhost"),
        options("").token("s3cret\nb"))) {
      var error = assertThrows(IllegalArgumentException.class, bad::build);
      assertFalse((error + " " + error.getCause()).contains("s3cret"));
    }
  }
}
