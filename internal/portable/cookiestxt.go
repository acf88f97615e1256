package portable

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const httpOnlyMark = "#HttpOnly_"

// The fields of a line of cookies.txt.
const (
	domainField = iota
	subdomainsField
	pathField
	secureField
	expiryField
	nameField
	valueField
	fieldCount
)

var (
	errShape  = errors.New("it is not JSON, nor a line of cookies.txt, which has 7 fields between tabs: domain, include subdomains, path, secure, expiry, name, value")
	errSpaces = errors.New("it does not have 7 fields between tabs, and its spaces leave it unclear where the name and the value begin; use the original file, or put one tab between fields")
)

// txtLine is a cookie whose Domain is still a bare host, since a line says
// twice whether subdomains get it, and the two may disagree.
type txtLine struct {
	Cookie
	dotted, flagged, lowerCaseFlag bool
}

func (p *parser) cookiesTxt(text string) error {
	p.Format = FormatCookiesTxt
	var lines []txtLine
	number := 0
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		number++
		// Files that were joined have a byte order mark at each seam.
		line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t\u00a0\ufeff")
		if line == "" || line[0] == '#' && !hasPrefix(line, httpOnlyMark) {
			continue
		}
		if len(lines) == MaxCookies {
			return tooMany(MaxCookies, "cookies")
		}
		parsed, err := parseTxtLine(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		lines = append(lines, parsed)
	}
	if len(lines) == 0 {
		return errors.New("the file has only comments, and no cookies")
	}
	p.settleSubdomains(lines)
	return nil
}

// settleSubdomains follows the flag, as curl does. The exception is Cookie
// Quick Manager, which writes the opposite flag, in lower case, on every line.
func (p *parser) settleSubdomains(lines []txtLine) {
	inverted := !slices.ContainsFunc(lines, func(l txtLine) bool { return !l.lowerCaseFlag || l.dotted == l.flagged })
	disagreeing := 0
	for _, l := range lines {
		if l.dotted != l.flagged && canHaveSubdomains(l.Domain) {
			disagreeing++
		}
		l.Domain = cookieDomain(l.Domain, l.flagged != inverted)
		p.Cookies = append(p.Cookies, l.Cookie)
	}
	winner := "the flag is followed, as in curl"
	if inverted {
		winner = "the dot is followed, since Cookie Quick Manager inverts the flag; write the flag in upper case to have it followed"
	}
	p.notes.count(disagreeing, "the include-subdomains flag and the domain's leading dot disagree on %s; "+winner)
}

// parseTxtLine quotes no field in its errors: in a broken line, any may be the value.
func parseTxtLine(line string) (l txtLine, err error) {
	if !utf8.ValidString(line) {
		return l, errEncoding
	}
	if l.HTTPOnly = hasPrefix(line, httpOnlyMark); l.HTTPOnly {
		line = line[len(httpOnlyMark):]
	}
	fields, err := splitTxtLine(line)
	if err != nil {
		return l, err
	}
	l.Name, l.Value, l.Path = fields[nameField], fields[valueField], cmp.Or(fields[pathField], "/")
	l.lowerCaseFlag = fields[subdomainsField] == "true" || fields[subdomainsField] == "false"
	if l.Domain, l.dotted = tidyDomain(fields[domainField]); l.Domain == "" {
		return l, errors.New("field 1, the domain, is empty")
	}
	var ok bool
	if l.flagged, ok = parseFlag(fields[subdomainsField]); !ok {
		return l, errors.New("field 2, include subdomains, must be TRUE or FALSE")
	}
	if l.Secure, ok = parseFlag(fields[secureField]); !ok {
		return l, errors.New("field 4, secure, must be TRUE or FALSE")
	}
	if l.Expires, ok = parseExpiry(fields[expiryField]); !ok {
		return l, errors.New("field 5, the expiry, must be a time since 1970, or 0 for a session cookie")
	}
	if l.Expires == 0 {
		l.Expires = session
	}
	if strings.Contains(l.Name, "=") {
		return l, errors.New("field 6, the name, has an equals sign; put a tab between the name and the value")
	}
	return l, nil
}

// splitTxtLine gives exactly fieldCount fields.
func splitTxtLine(line string) ([]string, error) {
	fields := strings.SplitN(strings.TrimRight(line, " \t"), "\t", fieldCount+1)
	for i := range fields {
		fields[i] = strings.Trim(fields[i], " ")
	}
	if len(fields) < fieldCount-1 || len(fields) > fieldCount || fields[subdomainsField] == "" || fields[secureField] == "" {
		return splitAtSpaces(line)
	}
	if len(fields) == fieldCount {
		return fields, nil
	}
	// The value is empty, and editors strip the tab before it.
	if strings.Contains(fields[nameField], " ") && !strings.HasSuffix(line, "\t") {
		return nil, errSpaces
	}
	return append(fields, ""), nil
}

// splitAtSpaces reads a line whose tabs were turned into spaces, or doubled to
// line the fields up.
func splitAtSpaces(line string) ([]string, error) {
	var fields []string
	for field := range strings.FieldsSeq(line) {
		if fields = append(fields, field); len(fields) > fieldCount {
			break
		}
	}
	if len(fields) > 0 && (hasPrefix(fields[0], "cookie:", "set-cookie:") || strings.Contains(fields[0], "=")) {
		return nil, errors.New("this looks like a Cookie or Set-Cookie header, which does not say what domain its cookies are for; export them as cookies.txt or JSON")
	}
	if len(fields) < fieldCount-1 {
		return nil, errShape
	}
	if _, ok := parseFlag(fields[subdomainsField]); !ok {
		return nil, errShape
	}
	if _, err := strconv.ParseFloat(fields[expiryField], 64); err != nil {
		fields = slices.Insert(fields, expiryField, "")
	}
	if len(fields) > fieldCount {
		return nil, errSpaces
	}
	return append(fields, "")[:fieldCount], nil
}

// WriteCookiesTxt writes the cookies in the Netscape format, as curl, wget and
// yt-dlp read it. The notes say what the format could not hold.
func WriteCookiesTxt(w io.Writer, s State) (notes []string, err error) {
	var book notebook
	if len(s.Origins) > 0 {
		book.addf("left out localStorage: cookies.txt holds only cookies")
	}
	out, sameSites := bufio.NewWriter(w), 0
	_, _ = out.WriteString("# Netscape HTTP Cookie File\n\n") // Flush returns the first error
	for _, c := range s.Cookies {
		if reason := txtFault(c); reason != "" {
			book.leftOut(c, reason)
			continue
		}
		if c.SameSite != "" {
			sameSites++
		}
		_, _ = out.WriteString(formatTxtLine(c))
	}
	book.count(sameSites, "the sameSite attribute of %s is lost: cookies.txt has no field for it")
	return book.all(), out.Flush()
}

func txtFault(c Cookie) string {
	switch {
	case c.partitioned():
		return "it is partitioned, and in cookies.txt it would be sent under every site"
	case c.Name == "":
		return "it has no name, and readers of cookies.txt would take its value for one"
	}
	return c.fault()
}

func formatTxtLine(c Cookie) string {
	mark, expiry := "", int64(0)
	if c.HTTPOnly {
		mark = httpOnlyMark
	}
	if c.Expires >= 0 {
		expiry = int64(min(max(c.Expires, 1), lastExpiry)) // 0 would bring an expired cookie back, as a session one
	}
	flag := func(set bool) string { return strings.ToUpper(strconv.FormatBool(set)) }
	// curl matches an IPv6 address only without its brackets.
	return fmt.Sprintf("%s%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
		mark, strings.Trim(c.Domain, "[]"), flag(c.hasSubdomains()), c.Path, flag(c.Secure), expiry, c.Name, c.Value)
}
