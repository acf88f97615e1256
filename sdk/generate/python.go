package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	pythonRoot = "sdk/python/src/tabhutch/"
	pythonHead = "# " + notice + "\n# ruff: noqa: F401\nfrom __future__ import annotations\n\nimport builtins\n" +
		"from abc import ABC, abstractmethod\nfrom collections.abc import Mapping, Sequence\nfrom dataclasses import dataclass, field\n" +
		"from datetime import datetime\nfrom typing import Any, Literal, Required, Self, TypedDict\n"
	callsHead = pythonHead + "\nfrom .. import models, params\nfrom .._decode import decode\nfrom .._request import Request, segment, segments\nfrom .link import AsyncLink\n"
)

func python(api *model, out files) error {
	taken, given := []string{"Step"}, []string{"Event"}
	for _, c := range api.calls {
		if c.gives != nil {
			given = append(given, c.gives.core().name)
		}
		for _, field := range c.fields {
			taken = append(taken, field.shape.core().name)
		}
	}
	out[pythonRoot+"models.py"] = pythonModels(api, api.reached(given...))
	out[pythonRoot+"params.py"] = pythonParams(api, api.reached(taken...))
	out[pythonRoot+"_async/actions.py"] = pythonActions(api)
	out[pythonRoot+"_async/session_calls.py"] = pythonSession(api)
	out[pythonRoot+"_async/calls.py"] = pythonClient(api)
	return addSync(out)
}

// addSync derives the package _sync from _async, whose every asynchronous name has a twin without the word.
func addSync(out files) error {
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
	for name, text := range out {
		if strings.Contains(name, "/_async/") {
			sources[filepath.Base(name)] = text
		}
	}
	plain := strings.NewReplacer("async_api", "sync_api", "async_playwright", "sync_playwright", "asynccontext", "context", "push_async_", "",
		"async_", "", "async ", "", "await ", "", "Async", "",
		"__aenter__", "__enter__", "__aexit__", "__exit__", "__aiter__", "__iter__", ".aclose(", ".close(", ".aread(", ".read(", ".aiter_", ".iter_")
	for name, text := range sources {
		out[pythonRoot+"_sync/"+name] = plain.Replace(text)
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
func pythonType(s shape, module string, taken bool) string {
	sequence, table := "list", "dict"
	if taken {
		sequence, table = "Sequence", "Mapping"
	}
	switch s.form {
	case object:
		if s.name == "Target" && taken {
			return "str | " + module + s.name
		}
		return module + s.name
	case choice:
		return "Literal[" + each(s.values, ", ", strconv.Quote) + "]"
	case list:
		return sequence + "[" + pythonType(*s.item, module, taken) + "]"
	case dictionary:
		return table + "[str, " + pythonType(*s.item, module, taken) + "]"
	}
	return map[form]string{anything: "Any", text: "str", instant: "datetime", binary: "bytes", base64: "bytes", integer: "int", number: "float", boolean: "bool"}[s.form]
}

func (s *source) attribute(m member, declaration string) {
	s.line("    %s: %s", pythonName(m.name), declaration)
	if m.about != "" {
		s.line(`    """%s"""`, m.about)
	}
}

func pythonModels(api *model, names []string) string {
	var out source
	out.WriteString(pythonHead)
	for _, name := range names {
		out.line("\n\n@dataclass(kw_only=True)\nclass %s:", name)
		for _, m := range api.objects[name] {
			switch of := pythonType(m.shape, "", false); {
			case m.secret && m.required:
				out.attribute(m, of+" = field(repr=False)")
			// An answer's proxy has no credentials.
			case m.secret && m.name != "proxy":
				out.attribute(m, `str = field(default="", repr=False)`)
			// An empty list may be written as null.
			case m.required && m.shape.form != list:
				out.attribute(m, of)
			case of == "bytes":
				out.attribute(m, `bytes = field(default=b"", repr=False)`)
			// No allow_hosts allows everything, and an empty one nothing.
			case m.shape.item != nil && m.name != "allow_hosts":
				out.attribute(m, fmt.Sprintf("%s = field(default_factory=%s)", of, of[:4]))
			default:
				out.attribute(m, of+" | None = None")
			}
		}
	}
	return out.String()
}

func pythonParams(api *model, names []string) string {
	var out source
	out.line("%s\n_APPROVABLE = frozenset({%s})", pythonHead, each(api.approvable(), ", ", strconv.Quote))
	for _, name := range names {
		out.line("\n\nclass %s(TypedDict, total=False):", name)
		for _, m := range api.objects[name] {
			if of := pythonType(m.shape, "", true); m.required {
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
		if of := pythonType(m.shape, "params.", true); m.required {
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

func pythonActions(api *model) string {
	var out source
	out.line("%s\n\nclass AsyncActions(ABC):", callsHead)
	out.line("    @abstractmethod\n    async def _do(self, op: str, arguments: Mapping[str, object]) -> models.Result: ...")
	for _, a := range api.actions {
		out.def(a.name, a.about, a.arguments, "models.Result")
		out.line("        return await self._do(%q, %s)", a.name, pythonDict(a.arguments))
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
	result = pythonType(*c.gives, "models.", false)
	one := "decode(" + result + ", %s)"
	switch isSession := c.gives.name == "Browser"; {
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
	switch many := "builtins.list[" + result + "]"; {
	case c.paged:
		return many, fmt.Sprintf("return ["+one+" for item in await self._link.pages(request, %q)]", "item", c.items)
	case c.items != "":
		return many, keep + fmt.Sprintf("return ["+one+" for item in reply.json()[%q] or []]", "item", c.items)
	}
	return result, keep + "return " + fmt.Sprintf(one, "reply.json()")
}

func pythonSession(api *model) string {
	var out source
	out.line("%sfrom .session_state import AsyncSessionState\n\n\nclass AsyncSessionCalls(AsyncSessionState):", callsHead)
	for _, c := range api.callsOf(ofSession) {
		out.pythonCall(c)
	}
	return out.String()
}

func pythonClient(api *model) string {
	var out source
	out.line("%sfrom .session import AsyncSession", callsHead)
	const start = "    def __init__(self, link: AsyncLink) -> None:\n        self._link = link"
	for _, noun := range groups() {
		out.line("\n\nclass Async%ss:\n%s", noun, start)
		for _, c := range api.callsOf(noun) {
			out.pythonCall(c)
		}
	}
	out.line("\n\nclass AsyncCalls:\n%s", start)
	for _, noun := range groups() {
		out.line("        self.%ss = Async%ss(link)", strings.ToLower(noun), noun)
	}
	for _, c := range api.callsOf(ofClient) {
		out.pythonCall(c)
	}
	return out.String()
}
