package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	typescriptRoot = "sdk/typescript/src/generated/"
	typescriptHead = "// " + notice + "\n"
	importModels   = typescriptHead + "import type * as models from './models.ts';\n"
	importEscapes  = "import { segment, segments } from '../request.ts';\n"
)

func typescript(api *model, out files) error {
	out[typescriptRoot+"models.ts"] = typescriptModels(api)
	out[typescriptRoot+"actions.ts"] = typescriptActions(api)
	out[typescriptRoot+"session-calls.ts"] = typescriptSession(api)
	out[typescriptRoot+"calls.ts"] = typescriptClient(api)
	return nil
}

func quoted(word string) string { return "'" + word + "'" }

// typescriptType puts module before a schema's name.
func typescriptType(s shape, module string) string {
	switch s.form {
	case object:
		if s.name == "Target" {
			return "string | " + module + s.name
		}
		return module + s.name
	case choice:
		return each(s.values, " | ", quoted)
	case list:
		return "Array<" + typescriptType(*s.item, module) + ">"
	case dictionary:
		return "Record<string, " + typescriptType(*s.item, module) + ">"
	}
	return map[form]string{anything: "unknown", text: "string", instant: "string", binary: "Uint8Array | string", base64: "string", integer: "number", number: "number", boolean: "boolean"}[s.form]
}

func declare(m member, module string) string {
	if m.required {
		return m.name + ": " + typescriptType(m.shape, module)
	}
	return m.name + "?: " + typescriptType(m.shape, module)
}

// literal writes the type that has these members, for a line that has that indent.
func literal(members []member, module, indent string) string {
	var out source
	out.line("{")
	for _, m := range members {
		if m.shape.form == base64 {
			m.about = "In base64. " + m.about
		}
		if m.about != "" {
			out.line("%s  /** %s */", indent, m.about)
		}
		out.line("%s  %s;", indent, declare(m, module))
	}
	return out.String() + indent + "}"
}

func typescriptModels(api *model) string {
	var out source
	out.WriteString(typescriptHead)
	for _, name := range sorted(api.objects) {
		out.line("\nexport interface %s %s", name, literal(api.objects[name], "", ""))
	}
	return out.String()
}

// method starts one. The parameters that are not positional are its options.
func (s *source) method(name, about string, parameters []member, result string) {
	positional, named := split(parameters)
	var declared []string
	for _, m := range positional {
		declared = append(declared, declare(m, "models."))
	}
	if slices.ContainsFunc(named, func(m member) bool { return m.required }) {
		declared = append(declared, "options: "+literal(named, "models.", "  "))
	} else if named != nil {
		declared = append(declared, "options: "+literal(named, "models.", "  ")+" = {}")
	}
	s.line("\n  /** %s */\n  async %s(%s): Promise<%s> {", about, name, strings.Join(declared, ", "), result)
}

// gather writes an object of a method's parameters, less those that go elsewhere.
func gather(members, elsewhere []member) string {
	positional, named := split(members)
	var parts []string
	if named != nil {
		parts = append(parts, "...options")
	}
	for _, m := range elsewhere {
		parts = append(parts, m.name+": undefined")
	}
	for _, m := range positional {
		if m.name == "steps" {
			m.name = "steps: this.link.permit(steps)"
		}
		parts = append(parts, m.name)
	}
	if parts == nil {
		return "{}"
	}
	return "{ " + strings.Join(parts, ", ") + " }"
}

func typescriptActions(api *model) string {
	var out source
	out.line("%s\nexport const approvable: readonly string[] = [%s];", importModels, each(api.approvable(), ", ", quoted))
	out.line("\nexport abstract class Actions {\n  protected abstract perform(op: models.Step['op'], args: Omit<models.Step, 'op'>): Promise<models.Result>;")
	for _, a := range api.actions {
		out.method(camel(a.name), a.about, a.arguments, "models.Result")
		out.line("    return this.perform('%s', %s);\n  }", a.name, gather(a.arguments, nil))
	}
	out.line("}")
	return out.String()
}

func (s *source) typescriptCall(c call) {
	request := fmt.Sprintf("{ method: '%s', path: `%s`", c.method, c.route(func(variable, escape string) string { return "${" + escape + "(" + variable + ")}" }, "this.id"))
	if c.query != nil {
		request += ", query: { " + each(c.query, ", ", func(m member) string { return m.name + ": options." + m.name }) + " }"
	}
	if c.sendsJSON {
		request += ", fields: " + gather(c.fields, c.query)
	} else if c.uploads {
		request += ", content"
	}
	if c.unready {
		request += ", unready: true"
	}
	result, body := typescriptResult(c, request+" }")
	s.method(strings.Replace(c.name, "URL", "Url", 1), c.about, c.parameters(), result)
	s.line("    %s;\n  }", body)
}

// typescriptResult gives the type of a call's result, and the statements that get it.
func typescriptResult(c call, request string) (result, body string) {
	reply := "await this.link.call(" + request + ")"
	if c.gives == nil {
		return "void", reply
	}
	keep, wire := "const reply = "+reply+";\n    return ", typescriptType(*c.gives, "models.")
	// one is how a value is made of some JSON.
	result, one := wire, "%s"
	switch isSession := c.gives.name == "Browser"; {
	case c.gives.form == binary:
		return "Buffer", keep + "reply.content"
	case isSession && c.owner == ofSession && c.items == "":
		result, one = "this", "this.update(%s)"
	case isSession && c.owner == ofSession:
		result, one = "Session", "this.another(%s, reply.status === 201)"
	case isSession && c.paged:
		result, one = "Session", "new Session(this.link, %s, false)"
	case isSession:
		result, one = "Session", "new Session(this.link, %s, reply.status === 201)"
	}
	var mapped string
	if result != wire {
		mapped = fmt.Sprintf(".map((item) => "+one+")", "item")
	}
	switch {
	case c.paged:
		return result + "[]", fmt.Sprintf("return (await this.link.pages<%s>(%s, '%s'))%s", wire, request, c.items, mapped)
	case c.items != "":
		return result + "[]", keep + fmt.Sprintf("(reply.json<{ %s: %s[] | null }>().%[1]s ?? [])%[3]s", c.items, wire, mapped)
	}
	return result, keep + fmt.Sprintf(one, "reply.json<"+wire+">()")
}

func typescriptSession(api *model) string {
	var out source
	out.line("%s%simport { SessionState } from '../session-state.ts';\nimport type { Session } from '../session.ts';", importModels, importEscapes)
	out.line("\nexport abstract class SessionCalls extends SessionState {\n  protected abstract another(data: models.Browser, created: boolean): Session;")
	for _, c := range api.callsOf(ofSession) {
		out.typescriptCall(c)
	}
	out.line("}")
	return out.String()
}

func typescriptClient(api *model) string {
	var out source
	out.line("%simport { Linked } from '../link.ts';\nimport { segment } from '../request.ts';\nimport { Session } from '../session.ts';", importModels)
	for _, noun := range groups() {
		out.line("\nexport class %ss extends Linked {", noun)
		for _, c := range api.callsOf(noun) {
			out.typescriptCall(c)
		}
		out.line("}")
	}
	out.line("\nexport class Calls extends Linked {")
	for _, noun := range groups() {
		out.line("  readonly %ss = new %ss(this.link);", strings.ToLower(noun), noun)
	}
	for _, c := range api.callsOf(ofClient) {
		out.typescriptCall(c)
	}
	out.line("}")
	return out.String()
}
