// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.util.List;

/**
 * The API's Network. An optional field that is absent is null.
 *
 * @param allowHosts Only these hosts. An empty list allows nothing.
 * @param proxy scheme://user:password&#64;host:port. Answers leave out the credentials.
 */
public record Network(
    @SerializedName("allow_hosts") List<String> allowHosts,
    @SerializedName("block_hosts") List<String> blockHosts,
    @SerializedName("mode") NetworkMode mode,
    @SerializedName("proxy") String proxy) {

  /** Leaves out the fields that hold credentials. */
  @Override
  public String toString() {
    return "Network["
        + "allowHosts=" + allowHosts + ", "
        + "blockHosts=" + blockHosts + ", "
        + "mode=" + mode + ", "
        + "...]";
  }

  public static Builder builder() {
    return new Builder();
  }

  /** A field that is not set takes the server's default. */
  public static final class Builder {
    private List<String> allowHosts;
    private List<String> blockHosts;
    private NetworkMode mode;
    private String proxy;

    private Builder() {}

    /**
     * Only these hosts. An empty list allows nothing.
     */
    public Builder allowHosts(List<String> value) {
      allowHosts = value;
      return this;
    }

    public Builder blockHosts(List<String> value) {
      blockHosts = value;
      return this;
    }

    public Builder mode(NetworkMode value) {
      mode = value;
      return this;
    }

    /**
     * scheme://user:password&#64;host:port. Answers leave out the credentials.
     */
    public Builder proxy(String value) {
      proxy = value;
      return this;
    }

    public Network build() {
      return new Network(
          allowHosts,
          blockHosts,
          mode,
          proxy);
    }
  }
}
