package cdp

// Decode unmarshals a command's parameters into v. The error is fit for a reply.
func (c Command) Decode(v any) error {
	if err := Unmarshal(c.Params, v); err != nil {
		return Errorf(InvalidParams, "Invalid parameters: %.200v", err)
	}
	return nil
}

// Edit lets change alter a command's parameters.
func (c *Command) Edit(change func(params Object) error) error {
	params := Object{}
	err := c.Decode(&params)
	if err == nil {
		err = change(params)
	}
	if err == nil {
		c.Params = Marshal(params)
	}
	return err
}

// Take removes a member, and decodes it into v if it was there.
func (o Object) Take(name string, v any) error {
	value := o[name]
	delete(o, name)
	if Unmarshal(value, v) != nil {
		return Errorf(InvalidParams, "Invalid parameters: %s has the wrong type", name)
	}
	return nil
}

// EditFiles replaces each path of a file that the command would give to a page. Most commands have none.
func (c *Command) EditFiles(replace func(path string) (string, error)) error {
	inList := func(holder Object) (err error) {
		if holder["files"] == nil {
			return nil
		}
		var paths []string
		err = holder.Take("files", &paths)
		for i := 0; i < len(paths) && err == nil; i++ {
			paths[i], err = replace(paths[i])
		}
		holder["files"] = Marshal(paths)
		return err
	}
	switch c.Method {
	case "DOM.setFileInputFiles":
		return c.Edit(inList)
	case "Input.dispatchDragEvent":
		return c.Edit(func(params Object) error {
			data := Object{}
			err := params.Take("data", &data)
			if err == nil {
				err = inList(data)
			}
			params["data"] = Marshal(data)
			return err
		})
	}
	return nil
}

// WithParam returns an event with one parameter replaced. An event that lacks it is returned as it is.
func (m Message) WithParam(name string, value any) Message {
	var params Object
	if m.Decode(&params) == nil && params[name] != nil {
		params[name] = Marshal(value)
		m.Body = Event(string(m.Method), params)
	}
	return m
}

// Revise passes encoded messages through review, which returns what goes in
// place of each, if it changes anything. The rest are not copied.
func Revise(batch [][]byte, review func(Message) (replacement []Message, changed bool)) [][]byte {
	revised := make([][]byte, 0, len(batch))
	for _, raw := range batch {
		var replacement []Message
		var changed bool
		if message, err := Scan(raw); err == nil {
			replacement, changed = review(message)
		}
		if !changed {
			revised = append(revised, raw)
		}
		for _, message := range replacement {
			revised = append(revised, message.Encode())
		}
	}
	return revised
}
