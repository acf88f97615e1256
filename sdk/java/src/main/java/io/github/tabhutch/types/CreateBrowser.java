// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.util.Map;

/**
 * The API's CreateBrowser. An optional field that is absent is null.
 *
 * @param checkpoint The checkpoint that it starts from. Fields that are left out are then those of
 * its session.
 * @param fidelity What going to disk, a checkpoint and a branch keep: storage and tabs, so that
 * pages reload, or everything. An answer says disk while the session has, or will have, come back
 * with less than was asked.
 * @param idleSleepSeconds Pauses it under a client that has been silent for so long. 0, the
 * default, is off.
 * @param isolation A browser of its own, or a context of one that its project's sessions share.
 * @param labels For finding it in a list.
 * @param name If a session has this name, that one is woken and returned.
 * @param profile The profile that it starts from, and saves to. It is made if it is new.
 * @param profileReadOnly Takes a private copy of the profile, which is never saved to it.
 * @param record Keeps a video of it in its folder, as recordings/session.webm. The server needs
 * ffmpeg.
 * @param saveAfterSeconds From being paused until it goes to disk. The default is 300 at memory
 * fidelity. At disk fidelity, only memory pressure and a shutdown put it there unless this is
 * given.
 * @param size 1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap.
 * @param sleepAfterSeconds From the last client leaving until it is paused. The default is 10.
 * @param ttlSeconds Ends it so long after it was made. 0, the default, is off.
 */
public record CreateBrowser(
    @SerializedName("checkpoint") String checkpoint,
    @SerializedName("fidelity") Fidelity fidelity,
    @SerializedName("idle_sleep_seconds") Double idleSleepSeconds,
    @SerializedName("isolation") Isolation isolation,
    @SerializedName("kind") Kind kind,
    @SerializedName("labels") Map<String, String> labels,
    @SerializedName("locale") String locale,
    @SerializedName("name") String name,
    @SerializedName("network") Network network,
    @SerializedName("profile") String profile,
    @SerializedName("profile_read_only") Boolean profileReadOnly,
    @SerializedName("record") Boolean record,
    @SerializedName("save_after_seconds") Double saveAfterSeconds,
    @SerializedName("size") Size size,
    @SerializedName("sleep_after_seconds") Double sleepAfterSeconds,
    @SerializedName("timezone") String timezone,
    @SerializedName("ttl_seconds") Double ttlSeconds,
    @SerializedName("user_agent") String userAgent,
    @SerializedName("viewport") Viewport viewport) {

  public static Builder builder() {
    return new Builder();
  }

  /** A field that is not set takes the server's default. */
  public static final class Builder {
    private String checkpoint;
    private Fidelity fidelity;
    private Double idleSleepSeconds;
    private Isolation isolation;
    private Kind kind;
    private Map<String, String> labels;
    private String locale;
    private String name;
    private Network network;
    private String profile;
    private Boolean profileReadOnly;
    private Boolean record;
    private Double saveAfterSeconds;
    private Size size;
    private Double sleepAfterSeconds;
    private String timezone;
    private Double ttlSeconds;
    private String userAgent;
    private Viewport viewport;

    private Builder() {}

    /**
     * The checkpoint that it starts from. Fields that are left out are then those of its session.
     */
    public Builder checkpoint(String value) {
      checkpoint = value;
      return this;
    }

    /**
     * What going to disk, a checkpoint and a branch keep: storage and tabs, so that pages reload,
     * or everything. An answer says disk while the session has, or will have, come back with less
     * than was asked.
     */
    public Builder fidelity(Fidelity value) {
      fidelity = value;
      return this;
    }

    /**
     * Pauses it under a client that has been silent for so long. 0, the default, is off.
     */
    public Builder idleSleepSeconds(double value) {
      idleSleepSeconds = value;
      return this;
    }

    /**
     * A browser of its own, or a context of one that its project's sessions share.
     */
    public Builder isolation(Isolation value) {
      isolation = value;
      return this;
    }

    public Builder kind(Kind value) {
      kind = value;
      return this;
    }

    /**
     * For finding it in a list.
     */
    public Builder labels(Map<String, String> value) {
      labels = value;
      return this;
    }

    public Builder locale(String value) {
      locale = value;
      return this;
    }

    /**
     * If a session has this name, that one is woken and returned.
     */
    public Builder name(String value) {
      name = value;
      return this;
    }

    public Builder network(Network value) {
      network = value;
      return this;
    }

    /**
     * The profile that it starts from, and saves to. It is made if it is new.
     */
    public Builder profile(String value) {
      profile = value;
      return this;
    }

    /**
     * Takes a private copy of the profile, which is never saved to it.
     */
    public Builder profileReadOnly(boolean value) {
      profileReadOnly = value;
      return this;
    }

    /**
     * Keeps a video of it in its folder, as recordings/session.webm. The server needs ffmpeg.
     */
    public Builder record(boolean value) {
      record = value;
      return this;
    }

    /**
     * From being paused until it goes to disk. The default is 300 at memory fidelity. At disk
     * fidelity, only memory pressure and a shutdown put it there unless this is given.
     */
    public Builder saveAfterSeconds(double value) {
      saveAfterSeconds = value;
      return this;
    }

    /**
     * 1 CPU and 2 GiB, 2 and 2, 4 and 4, or 4 and 8. The default is no cap.
     */
    public Builder size(Size value) {
      size = value;
      return this;
    }

    /**
     * From the last client leaving until it is paused. The default is 10.
     */
    public Builder sleepAfterSeconds(double value) {
      sleepAfterSeconds = value;
      return this;
    }

    public Builder timezone(String value) {
      timezone = value;
      return this;
    }

    /**
     * Ends it so long after it was made. 0, the default, is off.
     */
    public Builder ttlSeconds(double value) {
      ttlSeconds = value;
      return this;
    }

    public Builder userAgent(String value) {
      userAgent = value;
      return this;
    }

    public Builder viewport(Viewport value) {
      viewport = value;
      return this;
    }

    public CreateBrowser build() {
      return new CreateBrowser(
          checkpoint,
          fidelity,
          idleSleepSeconds,
          isolation,
          kind,
          labels,
          locale,
          name,
          network,
          profile,
          profileReadOnly,
          record,
          saveAfterSeconds,
          size,
          sleepAfterSeconds,
          timezone,
          ttlSeconds,
          userAgent,
          viewport);
    }
  }
}
