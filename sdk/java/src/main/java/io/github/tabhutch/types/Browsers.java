// Code generated from api/openapi.json by `make generate`. DO NOT EDIT.

package io.github.tabhutch.types;

import com.google.gson.annotations.SerializedName;
import java.util.List;

/**
 * The API's Browsers. An optional field that is absent is null.
 *
 * @param next Give it as cursor for the next page. The last page has none.
 */
public record Browsers(
    @SerializedName("browsers") List<Browser> browsers,
    @SerializedName("next") String next) {

  public Browsers {
    browsers = browsers == null ? List.of() : List.copyOf(browsers);
  }
}
