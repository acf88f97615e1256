// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum State {
  @SerializedName("starting")
  STARTING,
  @SerializedName("awake")
  AWAKE,
  @SerializedName("paused")
  PAUSED,
  @SerializedName("asleep")
  ASLEEP,
  @SerializedName("ended")
  ENDED,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
