package main

func rust(api *model, written files) error {
	records, choices, err := api.records()
	if err != nil {
		return err
	}
	var out source
	out.line("// %s\n", notice)
	out.line(`use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt;

fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}`)
	for _, r := range records {
		rustStruct(&out, r)
	}
	for _, name := range sorted(choices) {
		out.line("\n#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]\n#[non_exhaustive]\npub enum %s {", name)
		for _, value := range choices[name] {
			out.line("    #[serde(rename = %q)]\n    %s,", value, pascal(value))
		}
		out.line("    /// A value that is newer than this SDK.\n    #[serde(untagged)]\n    Unknown(String),\n}")
	}
	written["sdk/rust/src/types.rs"] = out.String()
	return nil
}

func rustStruct(out *source, r record) {
	secrets := r.hasSecrets()
	derived := "Clone"
	if !secrets {
		derived += ", Debug"
	}
	if r.sent {
		derived += ", Default"
	}
	out.line("\n#[derive(%s, PartialEq, Serialize, Deserialize)]", derived)
	if !r.sent {
		out.line("#[non_exhaustive]")
	}
	out.line("pub struct %s {", r.name)
	for _, f := range r.fields {
		out.comment("    ///", f.about)
		kind := rustType(f.shape)
		if r.fills(f) {
			out.line(`    #[serde(default, deserialize_with = "or_empty")]`)
		} else if !f.required {
			out.line(`    #[serde(skip_serializing_if = "Option::is_none")]`)
			kind = "Option<" + kind + ">"
		}
		out.line("    pub %s: %s,", f.name, kind)
	}
	out.line("}")
	if !secrets {
		return
	}
	out.line("\n/// Leaves out the fields that hold credentials.\nimpl fmt::Debug for %s {", r.name)
	out.line("    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {\n        f.debug_struct(%q)", r.name)
	for _, f := range r.fields {
		if !f.secret {
			out.line("            .field(%q, &self.%[1]s)", f.name)
		}
	}
	out.line("            .finish_non_exhaustive()\n    }\n}")
}

func rustType(s shape) string {
	switch s.form {
	case object, choice:
		return s.name
	case list:
		return "Vec<" + rustType(*s.item) + ">"
	case dictionary:
		return "BTreeMap<String, " + rustType(*s.item) + ">"
	default:
		return map[form]string{text: "String", instant: "String", integer: "i64", number: "f64", boolean: "bool"}[s.form]
	}
}
