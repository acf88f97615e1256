// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;

/**
 * The API's Viewport. An optional field that is absent is null.
 *
 */
public record Viewport(
    @SerializedName("width") long width,
    @SerializedName("height") long height) {
}
