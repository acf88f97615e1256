// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum Size {
  @SerializedName("small")
  SMALL,
  @SerializedName("medium")
  MEDIUM,
  @SerializedName("large")
  LARGE,
  @SerializedName("xlarge")
  XLARGE,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
