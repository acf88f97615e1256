package io.github.tabhutch;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializer;
import com.google.gson.JsonElement;
import com.google.gson.Strictness;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.Arrays;

/** The API's JSON. What a newer server adds is not an error. */
final class Json {
  private static final Gson PLAIN = new Gson();
  private static final Gson READER = new GsonBuilder()
      .setStrictness(Strictness.STRICT)
      .registerTypeAdapter(Instant.class, (JsonDeserializer<?>) (json, type, all) -> Instant.parse(json.getAsString()))
      .registerTypeHierarchyAdapter(Enum.class, (JsonDeserializer<?>) (json, type, all) -> readEnum(json, type))
      .create();

  private Json() {}

  static String write(Object value) {
    return PLAIN.toJson(value);
  }

  /** Throws IllegalArgumentException, whichever of its many exceptions Gson threw. */
  static <T> T read(String text, Class<T> type) {
    T value;
    try {
      value = READER.fromJson(text, type);
    } catch (RuntimeException malformed) {
      Throwable cause = malformed.getCause() == null ? malformed : malformed.getCause();
      throw new IllegalArgumentException(String.valueOf(cause.getMessage()).lines().findFirst().orElse(""));
    }
    if (value == null) {
      throw new IllegalArgumentException("the answer is empty");
    }
    return value;
  }

  private static Object readEnum(JsonElement json, Type type) {
    Object known = PLAIN.fromJson(json, type);
    if (known != null) {
      return known;
    }
    return Arrays.stream(((Class<?>) type).getEnumConstants())
        .filter(constant -> "UNKNOWN".equals(constant.toString())).findFirst().orElseThrow();
  }
}
