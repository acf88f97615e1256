package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const javaRoot = "sdk/java/src/main/java/io/github/tabhutch/types/"

// java writes a file for each type, and drops those of types that are gone.
func java(api *model, written files) error {
	records, choices, err := api.records()
	if err != nil {
		return err
	}
	existing, err := filepath.Glob(javaRoot + "*.java")
	if err != nil {
		return err
	}
	for _, name := range existing {
		written[javaRoot+filepath.Base(name)] = ""
	}
	for _, r := range records {
		written[javaRoot+r.name+".java"] = javaFile(javaRecord(r))
	}
	for name, values := range choices {
		var out source
		out.line("public enum %s {", name)
		for _, value := range values {
			out.line("  @SerializedName(%q)\n  %s,", value, strings.ToUpper(strings.Join(words(value), "_")))
		}
		out.line("  /** A value that is newer than this SDK. */\n  UNKNOWN\n}")
		written[javaRoot+name+".java"] = javaFile(out.String())
	}
	return nil
}

func javaFile(body string) string {
	imports := ""
	for _, class := range []string{"com.google.gson.annotations.SerializedName", "java.time.Instant", "java.util.List", "java.util.Map", "java.util.Objects"} {
		if regexp.MustCompile(`(?m)^[^*\n]*\b` + class[strings.LastIndex(class, ".")+1:] + `\b`).MatchString(body) {
			imports += "import " + class + ";\n"
		}
	}
	if imports != "" {
		imports += "\n"
	}
	return "// " + notice + "\n\npackage io.github.tabhutch.types;\n\n" + imports + body
}

func javaRecord(r record) string {
	var out source
	out.line("/**\n * The API's %s. An optional field that is absent is null.\n *", r.name)
	var components []string
	for _, f := range r.fields {
		if f.about != "" {
			out.comment(" *", "@param "+camel(f.name)+" "+javadoc(f.about))
		}
		components = append(components, fmt.Sprintf("    @SerializedName(%q) %s %s", f.name, javaFieldType(f), camel(f.name)))
	}
	out.line(" */\npublic record %s(\n%s) {", r.name, strings.Join(components, ",\n"))
	javaConstructor(&out, r)
	if r.hasSecrets() {
		out.line("\n  /** Leaves out the fields that hold credentials. */\n  @Override\n  public String toString() {\n    return \"%s[\"", r.name)
		for _, f := range r.fields {
			if !f.secret {
				out.line(`        + "%s=" + %[1]s + ", "`, camel(f.name))
			}
		}
		out.line("        + \"...]\";\n  }")
	}
	if r.sent && slices.ContainsFunc(r.fields, func(f member) bool { return !f.required }) {
		javaBuilder(&out, r)
	}
	out.line("}")
	return out.String()
}

func javaConstructor(out *source, r record) {
	var body source
	for _, f := range r.fields {
		if r.fills(f) {
			collection, _, _ := strings.Cut(javaType(f.shape), "<")
			body.line("    %s = %[1]s == null ? %[2]s.of() : %[2]s.copyOf(%[1]s);", camel(f.name), collection)
		} else if f.required && javaPrimitive(f.shape) == "" {
			body.line("    Objects.requireNonNull(%s, %q);", camel(f.name), f.name+" is missing")
		}
	}
	if body.Len() > 0 {
		out.line("\n  public %s {\n%s  }", r.name, body.String())
	}
}

func javaBuilder(out *source, r record) {
	out.line("\n  public static Builder builder() {\n    return new Builder();\n  }")
	out.line("\n  /** A field that is not set takes the server's default. */\n  public static final class Builder {")
	var names []string
	for _, f := range r.fields {
		names = append(names, camel(f.name))
		out.line("    private %s %s;", javaFieldType(f), camel(f.name))
	}
	out.line("\n    private Builder() {}")
	for _, f := range r.fields {
		out.line("")
		if f.about != "" {
			out.line("    /**")
			out.comment("     *", javadoc(f.about))
			out.line("     */")
		}
		f.required = true
		out.line("    public Builder %s(%s value) {\n      %[1]s = value;\n      return this;\n    }", camel(f.name), javaFieldType(f))
	}
	out.line("\n    public %s build() {\n      return new %[1]s(\n          %s);\n    }\n  }", r.name, strings.Join(names, ",\n          "))
}

func javaFieldType(f member) string {
	if primitive := javaPrimitive(f.shape); f.required && primitive != "" {
		return primitive
	}
	return javaType(f.shape)
}

func javaPrimitive(s shape) string {
	return map[form]string{integer: "long", number: "double", boolean: "boolean"}[s.form]
}

func javaType(s shape) string {
	switch s.form {
	case object, choice:
		return s.name
	case list:
		return "List<" + javaType(*s.item) + ">"
	case dictionary:
		return "Map<String, " + javaType(*s.item) + ">"
	default:
		return map[form]string{text: "String", instant: "Instant", integer: "Long", number: "Double", boolean: "Boolean"}[s.form]
	}
}

func javadoc(prose string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "&#64;", "*/", "*&#47;").Replace(prose)
}
