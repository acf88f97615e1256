package portable

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

func (p *parser) browserserve(data []byte) error {
	p.Format = FormatBrowserserve
	if err := checkJSON(data); err != nil {
		return err
	}
	top, err := newCursor(data).record("")
	if err != nil {
		return err
	}
	return p.sections(top)
}

func (p *parser) exactCookie(r *record) error {
	r.require("name", "value", "domain", "path")
	c := Cookie{
		Name: r.str("name"), Value: r.str("value"), Domain: r.str("domain"), Path: r.str("path"),
		Expires: session, Secure: r.boolean("secure"), HTTPOnly: r.boolean("httpOnly"),
		SameSite: r.str("sameSite"), Priority: r.str("priority"),
		SourceScheme: r.str("sourceScheme"), SourcePort: r.integer("sourcePort"),
		PartitionKeyOpaque: r.boolean("partitionKeyOpaque"),
	}
	if r.has("expires") {
		c.Expires = r.number("expires")
	}
	if r.has("sameSite") && !slices.Contains([]string{"Strict", "Lax", "None"}, c.SameSite) {
		r.fail("sameSite", "must be Strict, Lax or None")
	}
	r.inner("partitionKey", func(key *record) {
		key.require("topLevelSite", "hasCrossSiteAncestor")
		c.PartitionKey = PartitionKey{key.str("topLevelSite"), key.boolean("hasCrossSiteAncestor")}
	})
	p.Cookies = append(p.Cookies, c)
	return r.err
}

func (p *parser) file(index int, r *record) error {
	if index == MaxFiles {
		return tooMany(MaxFiles, "indexeddb files")
	}
	r.require("path", "bytes")
	file := File{Path: r.str("path")}
	if r.err == nil && json.Unmarshal(r.members["bytes"], &file.Bytes) != nil {
		r.fail("bytes", "must be a string of standard, padded base64")
	}
	p.Files = append(p.Files, file)
	return r.err
}

// FileStream is a File whose bytes are yet to be read. Content is read to its
// end before the next file is asked for, so an iterator may close it then.
type FileStream struct {
	Path    string
	Content io.Reader
}

// WriteBrowserserve writes browserserve's profile payload, in memory that does
// not grow with the files, which may be nil. After an error, what was written
// is not valid JSON, so it cannot pass for a whole profile.
func WriteBrowserserve(w io.Writer, s State, files iter.Seq2[FileStream, error]) error {
	// A bufio.Writer keeps its first error, and Flush returns it.
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(`{"cookies":`)
	if err := json.MarshalWrite(out, s.Cookies, exactStrings()); err != nil {
		return fmt.Errorf("write cookies: %w", err)
	}
	_, _ = out.WriteString(`,"localStorage":`)
	if err := json.MarshalWrite(out, s.Origins, exactStrings()); err != nil {
		return fmt.Errorf("write localStorage: %w", err)
	}
	_, _ = out.WriteString(`,"indexeddb":[`)
	if files != nil {
		separator := ""
		for file, err := range files {
			if err != nil {
				return fmt.Errorf("list files: %w", err)
			}
			_, _ = out.WriteString(separator)
			if err := writeFile(out, file); err != nil {
				return fmt.Errorf("write file %q: %w", file.Path, err)
			}
			separator = ","
		}
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

func writeFile(out io.Writer, file FileStream) error {
	path, err := jsontext.AppendQuote(nil, file.Path)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintf(out, `{"path":%s,"bytes":"`, path); err != nil {
		return err
	}
	encoder := base64.NewEncoder(base64.StdEncoding, out)
	if _, err := io.Copy(encoder, file.Content); err != nil {
		return err
	}
	if err := encoder.Close(); err != nil {
		return err
	}
	_, err = io.WriteString(out, `"}`)
	return err
}
