import io.github.tabhutch.Tabhutch;
import io.github.tabhutch.types.CreateBrowser;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Arrays;
import java.util.Locale;

/**
 * Times create and wake through the SDK and by plain HTTP, in turns, and prints the medians.
 * It needs TABHUTCH_URL (http) and TABHUTCH_TOKEN, and takes the number of rounds.
 */
public final class Timing {
  private static final int WARM_UP = 4;
  private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private interface Step {
    void run() throws Exception;
  }

  private Timing() {}

  public static void main(String[] args) throws Exception {
    int rounds = args.length == 0 ? 30 : Math.max(1, Integer.parseInt(args[0]));
    Tabhutch hutch = Tabhutch.fromEnv();
    String name = "timing-" + ProcessHandle.current().pid();
    CreateBrowser request = CreateBrowser.builder().name(name).build();
    String body = "{\"name\":\"" + name + "\"}";
    compare("create", rounds, () -> hutch.create(request), () -> post("", body), () -> hutch.delete(name));

    Step wake = () -> hutch.wake(name);
    Step plainWake = () -> post("/" + name + "/wake", "");
    hutch.create(request);
    // A browser's start varies by more than the SDK costs, so it is also timed without one.
    compare("wake_awake", rounds * 10, wake, plainWake, () -> {});
    hutch.sleep(name);
    compare("wake", rounds, wake, plainWake, () -> hutch.sleep(name));
    hutch.delete(name);
  }

  private static void post(String path, String body) throws IOException, InterruptedException {
    URI url = URI.create(System.getenv("TABHUTCH_URL").replaceAll("/+$", "") + "/v1/browsers" + path);
    HttpRequest request = HttpRequest.newBuilder(url)
        .headers("Authorization", "Bearer " + System.getenv("TABHUTCH_TOKEN"), "Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(body))
        .build();
    HttpResponse<String> answer = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
    if (answer.statusCode() / 100 != 2) {
      throw new IOException(answer.body());
    }
  }

  private static void compare(String call, int rounds, Step sdk, Step plain, Step undo) throws Exception {
    double[][] times = new double[2][WARM_UP + rounds];
    for (int round = 0; round < WARM_UP + rounds; round++) {
      for (int way : new int[] {round % 2, 1 - round % 2}) {
        long start = System.nanoTime();
        (way == 0 ? sdk : plain).run();
        times[way][round] = (System.nanoTime() - start) / 1e6;
        undo.run();
      }
    }
    System.out.printf(Locale.ROOT, "{\"sdk\":\"java\",\"call\":\"%s\",\"sdk_ms\":%.3f,\"plain_ms\":%.3f}%n",
        call, median(times[0]), median(times[1]));
  }

  private static double median(double[] times) {
    double[] kept = Arrays.stream(times).skip(WARM_UP).sorted().toArray();
    return kept[kept.length / 2];
  }
}
