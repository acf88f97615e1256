// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

/**
 * The API's Usage. An optional field that is absent is null.
 *
 * @param gibHours Memory in use, times the time awake.
 * @param bytesKept Files and saved state, now.
 * @param cost By the prices in the server's settings.
 */
public record Usage(
    @SerializedName("cpu_ms") long cpuMs,
    @SerializedName("gib_hours") double gibHours,
    @SerializedName("bytes_kept") long bytesKept,
    @SerializedName("bytes_out") long bytesOut,
    @SerializedName("bytes_in") long bytesIn,
    @SerializedName("cost") Double cost) {
}
