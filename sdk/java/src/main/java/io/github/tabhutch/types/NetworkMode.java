// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum NetworkMode {
  @SerializedName("egress")
  EGRESS,
  @SerializedName("none")
  NONE,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
