// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum Kind {
  @SerializedName("chromium-headless")
  CHROMIUM_HEADLESS,
  @SerializedName("chromium")
  CHROMIUM,
  @SerializedName("lightpanda")
  LIGHTPANDA,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
