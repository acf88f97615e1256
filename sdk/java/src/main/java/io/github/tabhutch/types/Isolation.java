// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum Isolation {
  @SerializedName("process")
  PROCESS,
  @SerializedName("context")
  CONTEXT,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
