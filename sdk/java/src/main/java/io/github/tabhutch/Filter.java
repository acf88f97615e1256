package io.github.tabhutch;

import java.util.HashMap;
import java.util.Map;

/**
 * Selects sessions.
 *
 * @param labels All must match.
 * @param includeEnded Also those that ended in the last 7 days.
 * @param pageSize How many each request fetches, from 1 to 1,000.
 */
public record Filter(Map<String, String> labels, boolean includeEnded, int pageSize) {
  public Filter {
    labels = Map.copyOf(labels);
  }

  /** All that have not ended. */
  public static Filter all() {
    return new Filter(Map.of(), false, 100);
  }

  public Filter withLabel(String key, String value) {
    Map<String, String> more = new HashMap<>(labels);
    more.put(key, value);
    return new Filter(more, includeEnded, pageSize);
  }

  public Filter withEnded() {
    return new Filter(labels, true, pageSize);
  }

  public Filter withPageSize(int size) {
    return new Filter(labels, includeEnded, size);
  }

  String query() {
    StringBuilder query = new StringBuilder("?include_ended=" + includeEnded + "&limit=" + pageSize);
    labels.forEach((key, value) -> query.append("&label=").append(Endpoint.escape(key + "=" + value)));
    return query.toString();
  }
}
