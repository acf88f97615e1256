// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.util.Map;

/**
 * The API's Branch. An optional field that is absent is null.
 *
 * @param count The default is 1. Each needs a slot.
 */
public record Branch(
    @SerializedName("count") Long count,
    @SerializedName("labels") Map<String, String> labels,
    @SerializedName("network") Network network,
    @SerializedName("ttl_seconds") Double ttlSeconds) {

  public static Builder builder() {
    return new Builder();
  }

  /** A field that is not set takes the server's default. */
  public static final class Builder {
    private Long count;
    private Map<String, String> labels;
    private Network network;
    private Double ttlSeconds;

    private Builder() {}

    /**
     * The default is 1. Each needs a slot.
     */
    public Builder count(long value) {
      count = value;
      return this;
    }

    public Builder labels(Map<String, String> value) {
      labels = value;
      return this;
    }

    public Builder network(Network value) {
      network = value;
      return this;
    }

    public Builder ttlSeconds(double value) {
      ttlSeconds = value;
      return this;
    }

    public Branch build() {
      return new Branch(
          count,
          labels,
          network,
          ttlSeconds);
    }
  }
}
