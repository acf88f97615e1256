// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.time.Instant;
import java.util.Objects;

/**
 * The API's Restored. An optional field that is absent is null.
 *
 * @param from checkpoint: another session. sleep: all that it had when it went to disk. folder: its
 * browser ended, and its folder was saved, with the last reading of its cookies, localStorage and
 * tabs. save: its last save before it was lost.
 * @param reason Why its browser ended, unless that was a sleep.
 * @param savedAt Absent if nothing had been saved yet.
 */
public record Restored(
    @SerializedName("from") RestoredFrom from,
    @SerializedName("fidelity") Fidelity fidelity,
    @SerializedName("reason") String reason,
    @SerializedName("saved_at") Instant savedAt) {

  public Restored {
    Objects.requireNonNull(from, "from is missing");
    Objects.requireNonNull(fidelity, "fidelity is missing");
  }
}
