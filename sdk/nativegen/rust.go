package main

import "slices"

func rustTypes(m *model) string {
	var out source
	out.line(`use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt;

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}`)
	for _, name := range sorted(m.objects) {
		rustStruct(&out, name, m.objects[name])
	}
	for _, name := range sorted(m.enums) {
		out.line("\n#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]\n#[non_exhaustive]\npub enum %s {", name)
		for _, value := range m.enums[name] {
			out.line("    #[serde(rename = %q)]\n    %s,", value, pascal(value))
		}
		out.line("    /// A value that is newer than this SDK.\n    #[serde(untagged)]\n    Unknown(String),\n}")
	}
	return out.String()
}

func rustStruct(out *source, name string, o object) {
	secrets := slices.ContainsFunc(o.fields, field.secret)
	derived := "Clone"
	if !secrets {
		derived += ", Debug"
	}
	if o.sent {
		derived += ", Default"
	}
	out.line("\n#[derive(%s, PartialEq, Serialize, Deserialize)]", derived)
	if !o.sent {
		out.line("#[non_exhaustive]")
	}
	out.line("pub struct %s {", name)
	for _, f := range o.fields {
		out.comment("    ///", f.doc)
		kind := rustType(f.shape)
		if f.filled {
			out.line(`    #[serde(default, deserialize_with = "or_empty")]`)
		} else if !f.required {
			out.line(`    #[serde(skip_serializing_if = "Option::is_none")]`)
			kind = "Option<" + kind + ">"
		}
		out.line("    pub %s: %s,", f.key, kind)
	}
	out.line("}")
	if !secrets {
		return
	}
	out.line("\n/// Leaves out the fields that hold credentials.\nimpl fmt::Debug for %s {", name)
	out.line("    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {\n        f.debug_struct(%q)", name)
	for _, f := range o.fields {
		if !f.secret() {
			out.line("            .field(%q, &self.%[1]s)", f.key)
		}
	}
	out.line("            .finish_non_exhaustive()\n    }\n}")
}

func rustType(s shape) string {
	switch s.form {
	case named:
		return s.name
	case list:
		return "Vec<" + rustType(*s.item) + ">"
	case dictionary:
		return "BTreeMap<String, " + rustType(*s.item) + ">"
	default:
		return map[form]string{text: "String", instant: "String", integer: "i64", number: "f64", boolean: "bool"}[s.form]
	}
}
