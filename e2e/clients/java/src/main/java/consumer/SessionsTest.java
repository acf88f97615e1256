package consumer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.tabhutch.Filter;
import io.github.tabhutch.Tabhutch;
import io.github.tabhutch.TabhutchException;
import io.github.tabhutch.types.Branch;
import io.github.tabhutch.types.Browser;
import io.github.tabhutch.types.CreateBrowser;
import io.github.tabhutch.types.Network;
import io.github.tabhutch.types.State;
import io.github.tabhutch.types.Viewport;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Against the real server. */
class SessionsTest {
  private final Tabhutch hutch = Tabhutch.fromEnv();

  @Test
  void aSessionLivesBranchesAndEnds() {
    CreateBrowser.Builder request = CreateBrowser.builder()
        .name("agent.42")
        .viewport(new Viewport(800, 600))
        .network(Network.builder().allowHosts(List.of()).build())
        .sleepAfterSeconds(600);
    Browser made = hutch.create(request.build());
    assertEquals(State.AWAKE, made.state());
    assertEquals(800, made.viewport().width());
    assertEquals(List.of(), made.network().allowHosts());
    assertFalse(made.toString().contains(made.wsUrl()));
    assertEquals(made.id(), hutch.create(request.build()).id());
    assertThrows(TabhutchException.Conflict.class, () -> hutch.create(request.locale("de-DE").build()));

    assertEquals(State.ASLEEP, hutch.sleep("agent.42").state());
    assertEquals(State.ASLEEP, hutch.get(made.id()).state());
    assertEquals(State.AWAKE, hutch.wake(made.id()).state());

    Filter filter = Filter.all().withLabel("run", "a&b=c +é").withPageSize(1);
    List<Browser> branches = hutch.branch(made.id(), Branch.builder().count(3).labels(filter.labels()).build());
    assertEquals(List.of(made.id(), made.id(), made.id()), branches.stream().map(Browser::branchOf).toList());
    assertEquals(
        branches.stream().map(Browser::id).sorted().toList(), hutch.list(filter).map(Browser::id).sorted().toList());
    hutch.list(filter).forEach(branch -> hutch.delete(branch.id()));
    assertEquals(0, hutch.list(filter).count());
    assertEquals(3, hutch.list(filter.withEnded()).count());

    hutch.delete("agent.42");
    assertEquals(State.ENDED, hutch.get(made.id()).state());
  }

  @Test
  void refusalsAreTyped() {
    for (String name : List.of("nobody", "..", "a/b?c#d")) {
      var error = assertThrows(TabhutchException.NotFound.class, () -> hutch.get(name));
      assertEquals(Optional.of("not_found"), error.code());
    }
    assertThrows(IllegalArgumentException.class, () -> hutch.delete(""));
    assertThrows(TabhutchException.BadRequest.class, () -> hutch.list(Filter.all().withPageSize(5000)));

    String address = System.getenv("TABHUTCH_URL").replace("http", "ws");
    Tabhutch stranger = Tabhutch.builder().url(address + "/?token=wrong").build();
    assertThrows(TabhutchException.Unauthorized.class, () -> stranger.get("a"));
  }
}
