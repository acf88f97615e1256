package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tabhutch/tabhutch/api"
)

const (
	pythonRoot = "sdk/python/src/tabhutch/"
	pythonHead = "# " + notice + "\n# ruff: noqa: F401\nfrom __future__ import annotations\n\nimport builtins\n" +
		"from abc import ABC, abstractmethod\nfrom collections.abc import Mapping, Sequence\nfrom dataclasses import dataclass, field\n" +
		"from datetime import datetime\nfrom typing import Any, Literal, Required, Self, TypedDict\n"
	callsHead = pythonHead + "\nfrom .. import models, params\nfrom .._decode import decode\nfrom .._request import Request, segment, segments\nfrom .link import AsyncLink\n"
)

func python(d *document, calls []call) map[string]string {
	taken, given := []*schema{{Ref: "Step"}}, []*schema{{Ref: "Event"}}
	for _, c := range calls {
		given = append(given, c.gives)
		for _, field := range c.fields {
			taken = append(taken, field.schema)
		}
	}
	return map[string]string{
		pythonRoot + "models.py":               pythonModels(d, d.reached(given)),
		pythonRoot + "params.py":               pythonParams(d, d.reached(taken)),
		pythonRoot + "_async/actions.py":       pythonActions(d),
		pythonRoot + "_async/session_calls.py": pythonSession(calls),
		pythonRoot + "_async/calls.py":         pythonClient(calls),
	}
}

// addSync derives the package _sync from _async, whose every asynchronous name has a twin without the word.
func addSync(files map[string]string) error {
	found, err := filepath.Glob(pythonRoot + "_async/*.py")
	if err != nil {
		return err
	}
	sources := map[string]string{}
	for _, name := range found {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		sources[filepath.Base(name)] = "# " + notice + " Its source is in _async.\n" + strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	for name, text := range files {
		if strings.Contains(name, "/_async/") {
			sources[filepath.Base(name)] = text
		}
	}
	plain := strings.NewReplacer("async_api", "sync_api", "async_playwright", "sync_playwright", "asynccontext", "context", "push_async_", "",
		"async_", "", "async ", "", "await ", "", "Async", "",
		"__aenter__", "__enter__", "__aexit__", "__exit__", "__aiter__", "__iter__", ".aclose(", ".close(", ".aread(", ".read(", ".aiter_", ".iter_")
	for name, text := range sources {
		files[pythonRoot+"_sync/"+name] = plain.Replace(text)
	}
	return nil
}

func pythonName(name string) string {
	if name == "from" || name == "import" {
		return name + "_"
	}
	return name
}

// pythonType is that of an argument if taken is set, and otherwise of a result. module goes before a schema's name.
func pythonType(s *schema, module string, taken bool) string {
	list, table := "list", "dict"
	if taken {
		list, table = "Sequence", "Mapping"
	}
	switch {
	case s.name() == "Target" && taken:
		return "str | " + module + "Target"
	case s.name() != "":
		return module + s.name()
	case s.Enum != nil:
		return "Literal[" + each(s.Enum, ", ", strconv.Quote) + "]"
	case s.Format == "binary", s.ContentEncoding == "base64":
		return "bytes"
	case s.Format == "date-time":
		return "datetime"
	case s.Type == "array":
		return list + "[" + pythonType(s.Items, module, taken) + "]"
	case s.Type == "object":
		return table + "[str, " + pythonType(s.AdditionalProperties, module, taken) + "]"
	}
	return map[kind]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "": "Any"}[s.Type]
}

func (s *source) attribute(m member, declaration string) {
	s.line("    %s: %s", pythonName(m.name), declaration)
	if m.about != "" {
		s.line(`    """%s"""`, m.about)
	}
}

func pythonModels(d *document, names []string) string {
	var out source
	out.WriteString(pythonHead)
	for _, name := range names {
		out.line("\n\n@dataclass(kw_only=True)\nclass %s:", name)
		for _, m := range d.members(name) {
			switch of := pythonType(m.schema, "", false); {
			// An empty list may be written as null.
			case m.required && m.schema.Type != "array":
				out.attribute(m, of)
			// These are credentials, which must not reach a log by way of repr.
			case name == "Browser" && strings.HasSuffix(m.name, "_url"), name == "Key" && m.name == "key":
				out.attribute(m, `str = field(default="", repr=False)`)
			case of == "bytes":
				out.attribute(m, `bytes = field(default=b"", repr=False)`)
			// No allow_hosts allows everything, and an empty one nothing.
			case m.schema.Type == "array" && m.name != "allow_hosts", m.schema.Type == "object":
				out.attribute(m, fmt.Sprintf("%s = field(default_factory=%s)", of, of[:4]))
			default:
				out.attribute(m, of+" | None = None")
			}
		}
	}
	return out.String()
}

func pythonParams(d *document, names []string) string {
	var out source
	out.line("%s\n_APPROVABLE = frozenset({%s})", pythonHead, each(approvable(), ", ", strconv.Quote))
	for _, name := range names {
		out.line("\n\nclass %s(TypedDict, total=False):", name)
		for _, m := range d.members(name) {
			if of := pythonType(m.schema, "", true); m.required {
				out.attribute(m, "Required["+of+"]")
			} else {
				out.attribute(m, of)
			}
		}
	}
	return out.String()
}

// def starts a method.
func (s *source) def(name, about string, parameters []member, result string) {
	s.line("\n    async def %s(\n        self,", pythonName(name))
	positional, named := split(parameters)
	for i, m := range slices.Concat(positional, named) {
		if i == len(positional) {
			s.line("        *,")
		}
		if of := pythonType(m.schema, "params.", true); m.required {
			s.line("        %s: %s,", m.name, of)
		} else {
			s.line("        %s: %s | None = None,", m.name, of)
		}
	}
	told := each(slices.DeleteFunc(slices.Clone(parameters), func(m member) bool { return m.about == "" }), "", func(m member) string {
		return fmt.Sprintf("\n        :param %s: %s", m.name, m.about)
	})
	if told != "" {
		about += "\n" + told + "\n        "
	}
	s.line("    ) -> %s:\n        \"\"\"%s\"\"\"", result, about)
}

func pythonDict(members []member) string {
	return "{" + each(members, ", ", func(m member) string {
		if m.name == "steps" {
			return `"steps": self._link.policy.apply(steps)`
		}
		return fmt.Sprintf("%q: %s", m.name, m.name)
	}) + "}"
}

func pythonActions(d *document) string {
	var out source
	out.line("%s\n\nclass AsyncActions(ABC):", callsHead)
	out.line("    @abstractmethod\n    async def _do(self, op: str, arguments: Mapping[str, object]) -> models.Result: ...")
	for _, action := range api.Actions() {
		arguments := d.arguments(action)
		out.def(action.Name, action.About, arguments, "models.Result")
		out.line("        return await self._do(%q, %s)", action.Name, pythonDict(arguments))
	}
	return out.String()
}

func (s *source) pythonCall(c call) {
	request := fmt.Sprintf("%q, ", c.method)
	if strings.Contains(c.path, "{") {
		request += "f"
	}
	request += strconv.Quote(c.route(func(variable, escape string) string { return "{" + escape + "(" + variable + ")}" }, "self.id"))
	for _, part := range []struct {
		has  bool
		text string
	}{{c.query != nil, "query=" + pythonDict(c.query)}, {c.sendsJSON, "fields=" + pythonDict(c.fields)}, {c.uploads, "content=content"}, {c.unready, "unready=True"}} {
		if part.has {
			request += ", " + part.text
		}
	}
	result, body := pythonResult(c)
	s.def(snake(c.name), c.about, c.parameters(), result)
	s.line("        request = Request(%s)\n        %s", request, body)
}

// pythonResult gives the type of a call's result, and the statements that get it.
func pythonResult(c call) (result, body string) {
	const reply, keep = "await self._link.call(request)", "reply = await self._link.call(request)\n        "
	if c.gives == nil {
		return "None", reply
	}
	// one is how a value is made of some JSON.
	result = pythonType(c.gives, "models.", false)
	one := "decode(" + result + ", %s)"
	switch isSession := c.gives.name() == "Browser"; {
	case result == "bytes":
		return result, keep + "return reply.content"
	case isSession && c.owner == ofSession && c.items == "":
		result, one = "Self", "self._update(%s)"
	case isSession && c.owner == ofSession:
		result, one = "Self", "type(self)(self._link, %s, created=reply.status == 201)"
	case isSession && c.paged:
		result, one = "AsyncSession", "AsyncSession(self._link, %s, created=False)"
	case isSession:
		result, one = "AsyncSession", "AsyncSession(self._link, %s, created=reply.status == 201)"
	}
	switch list := "builtins.list[" + result + "]"; {
	case c.paged:
		return list, fmt.Sprintf("return ["+one+" for item in await self._link.pages(request, %q)]", "item", c.items)
	case c.items != "":
		return list, keep + fmt.Sprintf("return ["+one+" for item in reply.json()[%q] or []]", "item", c.items)
	}
	return result, keep + "return " + fmt.Sprintf(one, "reply.json()")
}

func pythonSession(calls []call) string {
	var out source
	out.line("%sfrom .session_state import AsyncSessionState\n\n\nclass AsyncSessionCalls(AsyncSessionState):", callsHead)
	for _, c := range ownedBy(ofSession, calls) {
		out.pythonCall(c)
	}
	return out.String()
}

func pythonClient(calls []call) string {
	var out source
	out.line("%sfrom .session import AsyncSession", callsHead)
	const start = "    def __init__(self, link: AsyncLink) -> None:\n        self._link = link"
	for _, noun := range groups() {
		out.line("\n\nclass Async%ss:\n%s", noun, start)
		for _, c := range ownedBy(noun, calls) {
			out.pythonCall(c)
		}
	}
	out.line("\n\nclass AsyncCalls:\n%s", start)
	for _, noun := range groups() {
		out.line("        self.%ss = Async%ss(link)", strings.ToLower(noun), noun)
	}
	for _, c := range ownedBy(ofClient, calls) {
		out.pythonCall(c)
	}
	return out.String()
}
