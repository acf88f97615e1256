package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tabhutch/tabhutch/api"
	"github.com/tabhutch/tabhutch/internal/drive"
)

const (
	stepsTool = "run_steps"
	// maxSteps bounds the size of a reply.
	maxSteps = 1000
)

func (c *conversation) actionTools() (tools []tool) {
	var unlisted []string
	for _, action := range api.Actions() {
		allowed := action.Name == "evaluate" && c.Policy.AllowEvaluate || action.Name == "upload_file" && len(c.Policy.UploadDirs) > 0
		var input *schema
		switch {
		case c.AllTools:
			input = fullSchema(action)
		case action.Core || allowed:
			input = briefSchema(action, c.Policy)
		default:
			unlisted = append(unlisted, action.Name)
			continue
		}
		tools = append(tools, tool{action.Name, about(action), inSession(input), func(ctx context.Context, args map[string]any, out *reply) error {
			return c.runAction(ctx, action.Name, args, out)
		}})
	}
	text := `Run actions in order, each as {"op":NAME,...its arguments}.`
	if unlisted != nil {
		text += " NAME is an action's tool, or one of: " + strings.Join(unlisted, " ") + "."
	}
	step := object(members{"op": {Type: "string"}}, "op")
	step.Open = true
	return append(tools, tool{stepsTool, text, inSession(object(members{
		"steps":      {Type: "array", Items: step},
		"keep_going": documented[api.Steps]("keep_going"),
		"describe":   {Type: "array", Items: &schema{Type: "string"}, Description: "In place of steps: actions whose every argument to show, with the forms of locators."},
	})), c.runSteps})
}

func (c *conversation) runAction(ctx context.Context, op string, args map[string]any, out *reply) error {
	session, isText := args["session"].(string)
	if !isText && args["session"] != nil {
		return errors.New("session: must be of type string")
	}
	delete(args, "session")
	args["op"] = op
	step, err := parseStep(args)
	if err != nil {
		return err
	}
	return c.act(ctx, session, api.Steps{Steps: []api.Step{step}}, out)
}

func (c *conversation) runSteps(ctx context.Context, loose map[string]any, out *reply) error {
	var args struct {
		Session   string   `json:"session"`
		Steps     []any    `json:"steps"`
		KeepGoing bool     `json:"keep_going"`
		Describe  []string `json:"describe"`
	}
	switch err := decode(loose, &args); {
	case err != nil:
		return err
	case (len(args.Steps) == 0) == (len(args.Describe) == 0):
		return errors.New("steps, describe: give exactly one of these")
	case len(args.Steps) > maxSteps || len(args.Describe) > maxSteps:
		return fmt.Errorf("give at most %d", maxSteps)
	case len(args.Describe) > 0:
		return describe(args.Describe, out)
	}
	all := api.Steps{KeepGoing: args.KeepGoing}
	for i, loose := range args.Steps {
		step, err := parseStep(loose)
		if err != nil {
			return fmt.Errorf("nothing was run, because of step %d: %w", i+1, err)
		}
		all.Steps = append(all.Steps, step)
	}
	return c.act(ctx, args.Session, all, out)
}

func describe(names []string, out *reply) error {
	for _, name := range names {
		action, known := api.FindAction(name)
		if !known {
			return fmt.Errorf("describe: there is no action %.60q", name)
		}
		input, err := json.Marshal(fullSchema(action))
		if err != nil {
			return err
		}
		out.say("%s: %s\n%s\n", name, about(action), input)
	}
	out.say("%s\n%s\n", targetGrammar(), conditionGrammar())
	return nil
}

// act runs steps in a session, or else in the current one, which it opens if need be.
func (c *conversation) act(ctx context.Context, idOrName string, all api.Steps, out *reply) error {
	if idOrName == "" {
		var err error
		if idOrName, err = c.sessions.currentOrNew(ctx); err != nil {
			return err
		}
	}
	return c.sessions.with(ctx, idOrName, func(s *session) error {
		driver, policy := s.Session, c.Policy
		// A model looks often, and from a folder that is the user's project, or cannot be written.
		if first := all.Steps[0]; len(all.Steps) == 1 && first.Op == "get_screenshot" && first.Name == "" {
			policy.EvidenceDir = ""
			driver = drive.On(c.Server, s.ID, policy)
			defer driver.Close()
		}
		done, err := driver.Act(ctx, all)
		for i, result := range done.Results {
			if len(all.Steps) > 1 {
				out.say("[%d %s] ", i+1, result.Op)
			}
			err = errors.Join(err, out.tell(result, policy.EvidenceDir != ""))
		}
		if left := len(all.Steps) - len(done.Results); left > 0 && err == nil {
			out.say("note: the %d after it did not run\n", left)
		}
		return err
	})
}

func parseStep(loose any) (api.Step, error) {
	return api.ParseStep(withLocators(loose, reflect.TypeFor[api.Step]()))
}

// withLocators decodes the locators that came as text, which is how a model that keeps to the schemas sends them.
func withLocators(value any, of reflect.Type) any {
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	switch value := value.(type) {
	case string:
		var locator map[string]any
		if of == reflect.TypeFor[api.Target]() && json.Unmarshal([]byte(value), &locator) == nil && locator["by"] != nil {
			return locator
		}
	case []any:
		for i := 0; i < len(value) && of.Kind() == reflect.Slice; i++ {
			value[i] = withLocators(value[i], of.Elem())
		}
	case map[string]any:
		if of.Kind() != reflect.Struct {
			break
		}
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); value[name] != nil {
				value[name] = withLocators(value[name], field.Type)
			}
		}
	}
	return value
}
