package manual

import (
	"bytes"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Chapter is one Markdown file.
type Chapter struct {
	Name     string // its path in docs/, less the ending
	Title    string // its first heading, if that is of the top level
	Sections []Section
	HTML     template.HTML
	Source   []byte
}

// Section is a heading of the second level.
type Section struct{ ID, Title string }

var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.NewHTMLBlockParser(), parser.DefaultBlockParsers())...),
		parser.WithInlineParsers(without(parser.NewRawHTMLParser(), parser.DefaultInlineParsers())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	// The default aligns cells with a style attribute, which the pages' policy refuses.
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
)

func without(unwanted any, parsers []util.PrioritizedValue) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// Convert returns a text that stands alone, with its links as they are.
func Convert(source []byte) *Chapter {
	return convert(source, func(target string) string { return target })
}

func convert(source []byte, resolve func(target string) string) *Chapter {
	chapter, root := &Chapter{Source: source}, markdown.Parser().Parse(text.NewReader(source))
	seen := map[string]int{"main": 1} // the frame has that id
	for _, node := range descendants(root) {
		switch node := node.(type) {
		case *ast.Heading:
			chapter.addHeading(node, seen)
		case *ast.Link:
			relink(node, &node.Destination, resolve)
		case *ast.Image:
			relink(node, &node.Destination, resolve)
		}
	}
	var html bytes.Buffer
	_ = markdown.Renderer().Render(&html, source, root) // a buffer takes any write
	chapter.HTML = template.HTML(html.String())         // goldmark has escaped it
	return chapter
}

func descendants(parent ast.Node) (nodes []ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(append(nodes, child), descendants(child)...)
	}
	return nodes
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// addHeading gives a heading the id that GitHub would, so that one link works in both places.
func (c *Chapter) addHeading(heading *ast.Heading, seen map[string]int) {
	var words []byte
	for _, node := range descendants(heading) {
		if piece, ok := node.(*ast.Text); ok {
			words = append(words, piece.Value(c.Source)...)
		}
	}
	title := string(words)
	id := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
	if seen[id]++; seen[id] > 1 {
		id += "-" + strconv.Itoa(seen[id]-1)
	}
	heading.SetAttributeString("id", []byte(id))
	if heading.Level == 1 && c.Title == "" {
		c.Title = title
	} else if heading.Level == 2 {
		c.Sections = append(c.Sections, Section{id, title})
	}
}

// relink points a relative link or image at its place on the node, or leaves only its text.
func relink(node ast.Node, destination *[]byte, resolve func(string) string) {
	if u, err := url.Parse(string(*destination)); err != nil || u.IsAbs() || u.Path == "" || u.Path[0] == '/' {
		return
	}
	if *destination = []byte(resolve(string(*destination))); len(*destination) > 0 {
		return
	}
	parent := node.Parent()
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.RemoveChild(parent, node)
}
