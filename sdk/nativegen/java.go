package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// javaTypes gives each type's file.
func javaTypes(m *model) map[string]string {
	files := map[string]string{}
	for name, o := range m.objects {
		files[name] = javaFile(javaRecord(name, o))
	}
	for name, values := range m.enums {
		var out source
		out.line("public enum %s {", name)
		for _, value := range values {
			out.line("  @SerializedName(%q)\n  %s,", value, strings.ToUpper(strings.Join(words(value), "_")))
		}
		out.line("  /** A value that is newer than this SDK. */\n  UNKNOWN\n}")
		files[name] = javaFile(out.String())
	}
	return files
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
	return "package io.github.tabhutch.types;\n\n" + imports + body
}

func javaRecord(name string, o object) string {
	var out source
	out.line("/**\n * The API's %s. An optional field that is absent is null.\n *", name)
	var components []string
	for _, f := range o.fields {
		if f.doc != "" {
			out.comment(" *", "@param "+camel(f.key)+" "+javadoc(f.doc))
		}
		components = append(components, fmt.Sprintf("    @SerializedName(%q) %s %s", f.key, javaFieldType(f), camel(f.key)))
	}
	out.line(" */\npublic record %s(\n%s) {", name, strings.Join(components, ",\n"))
	javaConstructor(&out, name, o)
	if slices.ContainsFunc(o.fields, field.secret) {
		out.line("\n  /** Leaves out the fields that hold credentials. */\n  @Override\n  public String toString() {\n    return \"%s[\"", name)
		for _, f := range o.fields {
			if !f.secret() {
				out.line(`        + "%s=" + %[1]s + ", "`, camel(f.key))
			}
		}
		out.line("        + \"...]\";\n  }")
	}
	if o.sent && slices.ContainsFunc(o.fields, func(f field) bool { return !f.required }) {
		javaBuilder(&out, name, o)
	}
	out.line("}")
	return out.String()
}

func javaConstructor(out *source, name string, o object) {
	var body source
	for _, f := range o.fields {
		if f.filled {
			collection, _, _ := strings.Cut(javaType(f.shape), "<")
			body.line("    %s = %[1]s == null ? %[2]s.of() : %[2]s.copyOf(%[1]s);", camel(f.key), collection)
		} else if f.required && javaPrimitive(f.shape) == "" {
			body.line("    Objects.requireNonNull(%s, %q);", camel(f.key), f.key+" is missing")
		}
	}
	if body.Len() > 0 {
		out.line("\n  public %s {\n%s  }", name, body.String())
	}
}

func javaBuilder(out *source, name string, o object) {
	out.line("\n  public static Builder builder() {\n    return new Builder();\n  }")
	out.line("\n  /** A field that is not set takes the server's default. */\n  public static final class Builder {")
	var names []string
	for _, f := range o.fields {
		names = append(names, camel(f.key))
		out.line("    private %s %s;", javaFieldType(f), camel(f.key))
	}
	out.line("\n    private Builder() {}")
	for _, f := range o.fields {
		out.line("")
		if f.doc != "" {
			out.line("    /**")
			out.comment("     *", javadoc(f.doc))
			out.line("     */")
		}
		f.required = true
		out.line("    public Builder %s(%s value) {\n      %[1]s = value;\n      return this;\n    }", camel(f.key), javaFieldType(f))
	}
	out.line("\n    public %s build() {\n      return new %[1]s(\n          %s);\n    }\n  }", name, strings.Join(names, ",\n          "))
}

func javaFieldType(f field) string {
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
	case named:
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

func camel(name string) string { return name[:1] + pascal(name)[1:] }
