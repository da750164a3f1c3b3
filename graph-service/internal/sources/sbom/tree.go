package sbom

import (
	"strings"

	"github.com/asset-registry/asset-registry/graph-service/internal/sources/scan"
)

// A treeWalker walks either JSON or XML, so that one reader serves both syntaxes. Behind an
// interface, every loop over an object would move its variables to the heap.
type treeWalker struct {
	json *scan.JSON
	xml  *scan.XML
}

func (w treeWalker) Members(yield func(name string) bool) {
	if w.json != nil {
		w.json.EachMember(yield)
	} else {
		w.xml.EachMember(yield)
	}
}

func (w treeWalker) Elements(yield func() bool) {
	if w.json != nil {
		w.json.EachElement(yield)
	} else {
		w.xml.EachElement(yield)
	}
}

func (w treeWalker) Text() string {
	if w.json != nil {
		return w.json.Text()
	}
	return w.xml.Text()
}

// Borrow is for text that is looked at, and seldom kept: see [scan.JSON.Borrow].
func (w treeWalker) Borrow() string {
	if w.json != nil {
		return w.json.Borrow()
	}
	return w.xml.Text()
}

func (w treeWalker) AtList() bool {
	if w.json != nil {
		return w.json.AtList()
	}
	return w.xml.AtList()
}

func (w treeWalker) Finish() error {
	if w.json != nil {
		return w.json.Finish()
	}
	return w.xml.Finish()
}

// borrowPair borrows two members of an object. In XML the second is the element's text.
func (w treeWalker) borrowPair(first, second string) (a, b string) {
	for name := range w.Members {
		switch name {
		case first:
			a = w.Borrow()
		case second, scan.XMLText:
			b = w.Borrow()
		}
	}
	return a, b
}

// borrowPairs lends two members of each object in a list to take.
func (w treeWalker) borrowPairs(first, second string, take func(a, b string)) {
	for range w.Elements {
		take(w.borrowPair(first, second))
	}
}

// readMember reads one member of an object.
func readMember(w *scan.JSON, name string) string {
	text, _ := treeWalker{json: w}.borrowPair(name, "")
	return strings.Clone(text)
}

// readPairs is borrowPairs for a take that keeps what it gets.
func (w treeWalker) readPairs(first, second string, take func(a, b string)) {
	w.borrowPairs(first, second, func(a, b string) { take(strings.Clone(a), strings.Clone(b)) })
}
