// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

public enum RestoredFrom {
  @SerializedName("sleep")
  SLEEP,
  @SerializedName("folder")
  FOLDER,
  @SerializedName("save")
  SAVE,
  @SerializedName("checkpoint")
  CHECKPOINT,
  /** A value that is newer than this SDK. */
  UNKNOWN
}
